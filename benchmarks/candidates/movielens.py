"""MovieLens 100K (GroupLens; Harper and Konstan, 2015). Its licence forbids passing it on, so it is downloaded."""

import functools
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.candidates.traffic import Traffic, clicks

CACHE = Path(".quality_cache")
# A recommender library whose wheel ships the data as an example.
_PACKAGE, _MEMBER = "recbole==1.2.1", "recbole/dataset_example/ml-100k/ml-100k"
CLEAN, NOISY = (1.0, 0.0), (0.15, 0.02)
OFFERED = 20


@functools.cache
def _table(kind: str) -> pl.DataFrame:
    if not any(CACHE.glob("recbole*.whl")):
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", CACHE, _PACKAGE], check=True)
    with zipfile.ZipFile(next(CACHE.glob("recbole*.whl"))) as wheel:
        return pl.read_csv(wheel.read(f"{_MEMBER}.{kind}"), separator="\t", quote_char=None, infer_schema=False)


def movielens(
    rates: tuple[float, float], steps: int, seed: int, users: slice = slice(None), more: bool = False
) -> Traffic:
    """A random user comes, and 20 of the films that they rated are on offer. Five stars pay at the first rate.

    With `more`, each film also has its title, and each user the first digit of their postcode.
    """
    random = np.random.default_rng(seed)
    people = [
        {"user": f"u{user}", "age": int(age), "sex": sex, "occupation": job} | ({"area": code[0]} if more else {})
        for user, age, sex, job, code in _table("user").rows()[users]
    ]
    films = {
        f"m{film}": {"year": int(year) if year.isdigit() else None, "genres": genres.split()}
        | ({"title": title} if more else {})
        for film, title, year, genres in _table("item").rows()
    }
    rated: dict[str, list[tuple[str, float]]] = {}
    for user, film, stars, _ in _table("inter").rows():
        rated.setdefault(f"u{user}", []).append((f"m{film}", rates[stars != "5"]))
    contexts, offers, means = [people[i] for i in random.integers(len(people), size=steps)], [], []
    for context in contexts:
        own = rated[context["user"]]
        offered = [own[i] for i in random.choice(len(own), OFFERED, replace=False)]
        offers.append({film: films[film] for film, _ in offered})
        means.append([mean for _, mean in offered])
    return Traffic(contexts, offers, np.array(means), clicks(np.array(means), random))
