# Needs only Python 3.11 to 3.13 and make. Each target installs the pinned versions that it needs into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-oldest-numba lint bench quality fuzz lowest pins clean

demo: $(VENV)/base
	$(BIN)/polyarm book --out demo
	$(BIN)/polyarm simulate --counts examples/headlines.csv --seed 0 --plot demo/headlines.png
	$(BIN)/polyarm allocate examples/headlines.csv
	@echo "The pictures are in demo/, and the command is $(BIN)/polyarm."

test: $(VENV)/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(TESTS)

# The compiler layer uses some of Numba's insides, so the compiled code's tests also run on the oldest that we allow.
CORE_TESTS = $(addprefix tests/,core models rules policies bandit simulation checks/test_own_code.py)
test-oldest-numba:
	$(MAKE) VENV=$(VENV)-numba $(VENV)-numba/dev
	$(VENV)-numba/bin/python -m pip install --quiet --requirement requirements/oldest-numba.txt
	$(MAKE) VENV=$(VENV)-numba TESTS="$(CORE_TESTS)" test

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.evaluation_speed
	$(BIN)/python -m benchmarks.evaluation_scale
	$(BIN)/python -m benchmarks.service.rate

quality: $(VENV)/bench
	$(BIN)/python -m benchmarks.quality_plain
	$(BIN)/python -m benchmarks.quality_traffic
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.candidates
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.service.stopping
	$(BIN)/python -m benchmarks.service.kill

fuzz: $(VENV)/dev
	$(BIN)/python -m pip install --quiet "atheris>=3,<4"
	$(BIN)/python -m fuzz.policy_text
	$(BIN)/python -m fuzz.saved_bandits
	$(BIN)/python -m fuzz.requests

# The tests, on the oldest version of each dependency that pyproject.toml allows. Needs uv.
lowest:
	uv venv --quiet --clear --python $(PYTHON) $(VENV)-lowest
	uv pip install --quiet --python $(VENV)-lowest --resolution lowest-direct --all-extras --requirement pyproject.toml \
		--group test --editable .
	$(VENV)-lowest/bin/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(TESTS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base $(VENV)/dev $(VENV)/bench: $(VENV)/%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

# After a change to the dependencies in pyproject.toml. Needs uv.
PIN = uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) --all-extras --group test --group lint --group bench --output-file requirements/bench.txt
	$(PIN) --all-extras --group test --group lint --constraint requirements/bench.txt --output-file requirements/dev.txt
	$(PIN) --constraint requirements/bench.txt --output-file requirements/base.txt

# Compiled code for every version of the sources piles up beside them.
clean:
	find src tests benchmarks -name __pycache__ -prune -exec rm -r {} +
