"""Any file is refused, or gives a bandit that is safe to use.

A checksum would stop nearly every change, so an input is a recipe: a sample, the header to give it, and numbers to
write into its arrays. An input that is no recipe is tried as a file.
"""

import io
import json
import math
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from fuzz import driver

with driver.instrumented():
    from polyarm.bandit.bandit import Bandit
    from polyarm.core.errors import PolyarmError
    from polyarm.policies.registry import parse_policy

    parse_policy("Auto")

VALUES = ["null", "true", "NaN", "Infinity", "-Infinity", "[]", "{}", '""', "[[]]", "f8", "i8", "u8", "b1", "f4", "O"]


def opened(path):
    """A sample's header and the bytes of its arrays."""
    with zipfile.ZipFile(path) as sample, zipfile.ZipFile(sample.open("bandit.polyarm")) as archive:
        return json.loads(archive.read("polyarm.json")), archive.read("arrays")


SAMPLES = {path.stem: opened(path) for path in sorted(Path(__file__).parents[1].glob("tests/bandit/saved/*.zip"))}


def file_of(recipe):
    header, data = SAMPLES[recipe["sample"]]
    listing, data = header["arrays"], bytearray(data)
    offset = 0
    for name, (kind, shape) in listing.items():
        array = np.frombuffer(data, f"<{kind}", math.prod(shape), offset)
        offset += array.nbytes
        for target, place, value in recipe["writes"]:
            if target == name and array.size:
                array[place % array.size] = value
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("polyarm.json", json.dumps(recipe["header"]))
        archive.writestr("arrays", data)
    return file.getvalue()


def check(data):
    with suppress(ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
        data = file_of(json.loads(data))
    with suppress(PolyarmError):
        bandit = Bandit.from_bytes(data)
        # Made-up numbers, such as a negative variance, may give nonsense: compiled, these errors are NaNs.
        # They must never lead out of bounds, which is an IndexError.
        with suppress(ArithmeticError, ValueError):
            context = None if bandit.features is None else {"age": 20, "city": "x"}
            bandit.update(bandit.decide(context)[0], 1, context)
            bandit.to_bytes()


def seeds():
    for sample, (header, _) in SAMPLES.items():
        for writes in [], *([[name, 0, 1]] for name in header["arrays"]):
            yield json.dumps({"writes": writes, "sample": sample, "header": header}).encode()
    yield Bandit(2, "Greedy()").to_bytes()


if __name__ == "__main__":
    driver.run(check, list(seeds()), VALUES)
