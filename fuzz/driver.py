"""Runs a target under Atheris. Most random bytes are neither Python nor JSON, so most changes are to whole tokens."""

import random
import re
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

TOKEN = re.compile(rb"-?\d[\d.e+-]*|\w+|.", re.DOTALL)
NUMBERS = (
    b"0 1 -1 2 3 0.5 -0.0 16 2000 20000 1000000 100000000 9223372036854775808 1e-320 1e30 1e50 1e308 1e999".split()
)
NUMBERS += [b"9" * 400]


def instrumented():
    """Around the imports whose coverage guides the search."""
    return atheris.instrument_imports(include=["polyarm"])


def run(target, seeds, words):
    """`seeds` are valid inputs, and `words` are pieces worth trying in any place."""
    words = [word.encode() for word in words] + NUMBERS
    warnings.simplefilter("ignore", SyntaxWarning)

    def mutate(data, most, seed):
        luck, tokens = random.Random(seed), TOKEN.findall(data)
        if not tokens or luck.random() < 0.15:
            return atheris.Mutate(data, most)
        values = [at for at, token in enumerate(tokens) if token[-1:].isalnum()]
        # Early places are favoured, since that is where a long input's recipe stands.
        values = values[: luck.choice([5, len(values), len(values)])]
        at = luck.choice(values) if values and luck.random() < 0.8 else luck.randrange(len(tokens))
        piece = b"".join(tokens[luck.randrange(len(tokens)) :][: luck.randint(1, 12)])
        number = luck.choice(NUMBERS if tokens[at][-1:].isdigit() else words)
        tokens[at] = luck.choice([number, number, number, luck.choice(words), piece, piece + tokens[at], b""])
        return b"".join(tokens)[:most]

    # The first use of each seed imports what it needs, which must not count against the time limit.
    for seed in seeds:
        target(seed)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        flags = ["-max_total_time=120", "-timeout=10", "-rss_limit_mb=1024", "-max_len=16384"]
        inputs = [] if any(not each.startswith("-") for each in sys.argv[1:]) else [corpus]
        atheris.Setup([sys.argv[0], *flags, *sys.argv[1:], *inputs], target, custom_mutator=mutate)
        atheris.Fuzz()
