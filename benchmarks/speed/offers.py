"""One decision among an offer, and its update, from Python. Vowpal Wabbit is handed its text ready made."""

import itertools
import multiprocessing
from pathlib import Path

import numpy as np
from vowpalwabbit import Workspace

import polyarm as pa
from benchmarks.candidates import made_up, movielens
from benchmarks.candidates.players import vw_text
from benchmarks.candidates.traffic import Traffic
from benchmarks.speed.timing import Work, compare, heading


def ours(traffic: Traffic, registered: bool = False, n: int = 1) -> Work:
    bandit = pa.Bandit({name: each for offer in traffic.offers for name, each in offer.items()} if registered else None)
    offers = [list(offer) for offer in traffic.offers] if registered else traffic.offers
    paid = [dict(zip(offer, row, strict=True)) for offer, row in zip(offers, traffic.rewards.tolist(), strict=True)]
    rows = itertools.cycle(zip(traffic.contexts, offers, paid, strict=True))

    def work(requests: int) -> int:
        for context, offer, rewards in itertools.islice(rows, requests):
            if n == 1:
                arm, propensity = bandit.decide(context, offer)
                bandit.update(arm, rewards[arm], context, propensity, None if registered else offer[arm])
                continue
            for position, (arm, propensity) in enumerate(bandit.decide_slate(context, n, offer), 1):
                bandit.update(arm, rewards[arm], context, propensity, offer[arm], position)
        return requests

    work(len(offers))  # Once through, so that it has weights to look up.
    return work


def vowpal_wabbit(traffic: Traffic, n: int = 1) -> dict[str, Work]:
    """It shows its most likely arms, which spares it the time to draw one."""
    learner = Workspace("--cb_explore_adf -q UI --quiet")
    texts = [
        [f"shared |U {vw_text(context, {})}", *(f"|I {name} {vw_text(each, {})}" for name, each in offer.items())]
        for context, offer in zip(traffic.contexts, traffic.offers, strict=True)
    ]
    rows = itertools.cycle(zip(texts, traffic.rewards.tolist(), strict=True))

    def work(requests: int) -> int:
        for lines, rewards in itertools.islice(rows, requests):
            chances = learner.predict(lines)
            for place in range(n):
                arm, labelled = (chances.index(max(chances)) + place) % len(chances), lines.copy()
                labelled[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {lines[arm + 1]}"
                learner.learn(labelled)
        return requests

    return {"Vowpal Wabbit": work}


def shop(candidates: int, requests: int, first: int = 0) -> Traffic:
    """Items that never come twice, each with a kind, tags and a score."""
    random = np.random.default_rng(first)
    scores = random.random((requests, candidates))
    offers = [
        {
            f"i{first + row * candidates + i}": {
                "kind": f"k{i % 30}",
                "tags": [f"t{i % 7}", f"t{i % 11}"],
                "score": score,
            }
            for i, score in enumerate(each)
        }
        for row, each in enumerate(scores.tolist())
    ]
    contexts = [{"user": f"u{user}", "device": f"d{user % 3}"} for user in random.integers(10**6, size=requests)]
    return Traffic(contexts, offers, scores, 1.0 * (random.random(scores.shape) < 0.2 * scores))


def peaks() -> list[int]:
    """The process's peak megabytes after each million items."""
    bandit, found = pa.Bandit(), []
    for lap in range(400):
        traffic = shop(10, 1000, lap * 10_000)
        for context, offer, rewards in zip(traffic.contexts, traffic.offers, traffic.rewards, strict=True):
            arm = bandit.choose(context, offer)
            bandit.update(arm, rewards[list(offer).index(arm)], context, features=offer[arm])
        if lap % 100 == 99:
            found.append(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024)
    return found


def headline() -> None:
    heading("Decide among an offer, and update")
    films = movielens.movielens(movielens.CLEAN, 20_000, 0)
    compare("20 films as dicts", ours(films), vowpal_wabbit(films), 2)
    compare("20 films, registered", ours(films, registered=True), vowpal_wabbit(films), 4)
    compare("20 films as dicts, a slate of 3", ours(films, n=3), vowpal_wabbit(films, 3))
    for item, user in (32, 32), (384, 8):
        traffic = made_up.vectors(0, item=item, user=user, steps=300)
        compare(f"100 items, vectors of {item} × {user}", ours(traffic), vowpal_wabbit(traffic), 2)
    traffic = made_up.vectors(0, item=384, user=384, steps=100)
    compare("100 items, vectors of 384 × 384", ours(traffic), vowpal_wabbit(traffic), 2)


def the_rest() -> None:
    for candidates in 5, 50, 500, 5000, 50_000:
        traffic = shop(candidates, max(200_000 // candidates, 4))
        compare(
            f"{candidates:,} new items, each with a score",
            ours(traffic),
            vowpal_wabbit(traffic) if candidates <= 5000 else {},
        )
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print("\nPeak megabytes after each million items:", *pool.apply(peaks))
