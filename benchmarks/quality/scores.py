"""Plays streams, and sums up their regrets."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import stats

import polyarm as pa
from benchmarks.quality.peers import PEERS
from benchmarks.quality.streams import Stream
from polyarm.core.arrays import Floats

# Peers take most of the time, and do not change with polyarm. Delete this folder when one does change.
CACHE = Path(".quality_cache")
AUTO, BLIND = "Auto", "Auto, without the features"


def play_auto(stream: Stream, seed: int, sees: bool) -> list[int]:
    """As a user would: one raw row at a time."""
    bandit = pa.Bandit(stream.means.shape[1], seed=seed)
    choices = []
    for row, rewards in zip(stream.raw.iter_rows(named=True), stream.rewards, strict=True):
        context = row if sees else None
        arm = bandit.choose(context)
        bandit.update(arm, rewards[arm], context)
        choices.append(arm)
    return choices


def cache_file(setting: str, stream: Stream, seed: int) -> Path:
    digest = hashlib.sha256(stream.prepared.tobytes() + stream.rewards.tobytes()).hexdigest()[:20]
    return CACHE / f"{setting} {seed} {digest}"


def regret_by_setting(player: str, stream: Stream, seed: int) -> list[float]:
    if player in (AUTO, BLIND):
        return [stream.regret(play_auto(stream, seed, sees=player == AUTO))]
    found = []
    for setting, play in PEERS[player].items():
        file = cache_file(setting, stream, seed)
        if not file.exists():
            CACHE.mkdir(exist_ok=True)
            file.write_text(repr(stream.regret(play(stream, seed))))
        found.append(float(file.read_text()))
    return found


def regrets(players: list[str], streams: Iterable[Stream]) -> Floats:
    """A row for each player, and a column for each stream. A peer has the setting that did best over them all."""
    played = [[regret_by_setting(player, stream, seed) for player in players] for seed, stream in enumerate(streams)]
    return np.array([min(np.transpose(runs), key=np.mean) for runs in zip(*played, strict=True)])


def margin(runs: Floats) -> float:
    """Half the width of the 95% interval for the mean."""
    return float(stats.t.ppf(0.975, runs.size - 1) * stats.sem(runs))


def ratio(runs: Floats, others: Floats) -> str:
    """The ratio of two players' mean regrets on the same streams, with its 95% interval (the delta method)."""
    value = runs.mean() / others.mean()
    return f"{value:.2f} ± {margin(runs - value * others) / others.mean():.2f}"
