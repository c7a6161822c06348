"""Times a piece of work, ours beside the peers', and prints a row of a Markdown table."""

import time
from collections.abc import Callable

# Does the work `n` times over, and returns how many units of it that was.
Work = Callable[[int], int]
_ENOUGH_SECONDS = 0.08
_ROUNDS = 3


def _timed(work: Work, n: int) -> tuple[float, int]:
    started = time.perf_counter()
    units = work(n)
    return time.perf_counter() - started, units


def _calibrated(work: Work) -> int:
    work(1)  # Compiles, or warms the caches.
    n = 1
    while (seconds := _timed(work, n)[0]) < _ENOUGH_SECONDS / 2:
        n = int(n * min(_ENOUGH_SECONDS / seconds, 30)) + 1
    return n


def repeated(call: Callable[[], object], units: int = 1) -> Work:
    def work(n: int) -> int:
        for _ in range(n):
            call()
        return n * units

    return work


def heading(title: str) -> None:
    print(f"\n| {title} | polyarm | Fastest peer | Ratio | Target | Other peers |\n|---|--:|--:|--:|--:|---|")


def compare(label: str, ours: Work, peers: dict[str, Work], target: float = 1) -> None:
    """Each side's best of a few rounds, taken in turn so that all meet the same noise."""
    works = {"polyarm": ours, **peers}
    sizes = {name: _calibrated(work) for name, work in works.items()}
    best = dict.fromkeys(works, float("inf"))
    for _ in range(_ROUNDS):
        for name, work in works.items():
            seconds, units = _timed(work, sizes[name])
            best[name] = min(best[name], seconds / units)
    own = best.pop("polyarm")
    if not best:
        print(f"| {label} | {spelled(own)} | none has it | | | |", flush=True)
        return
    first, *others = (f"{name} {spelled(best[name])}" for name in sorted(best, key=best.__getitem__))
    ratio = min(best.values()) / own
    shown = f"{ratio:,.1f}" if ratio >= 1 else f"{ratio:.2g}"
    verdict = f"{target:g}x" + ("" if ratio >= target else " **missed**")
    print(f"| {label} | {spelled(own)} | {first} | {shown}x | {verdict} | {', '.join(others)} |", flush=True)


def spelled(seconds: float) -> str:
    scale, unit = next((each for each in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= each[0]), (1e-9, "ns"))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"
