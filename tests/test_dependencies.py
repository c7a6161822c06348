import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def plain(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_package_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {
        plain(each) for group in (project["dependencies"], *project["optional-dependencies"].values()) for each in group
    }
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", alias.name).partition(".")[0] for alias in node.names}
    providers = packages_distributions()
    assert "numba" in imported
    for module in imported - {"polyarm", *sys.stdlib_module_names}:
        assert declared & set(map(plain, providers[module])), module
