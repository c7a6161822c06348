"""What this replica has done since it started, for Prometheus."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics(Collector):
    """Plain counters suffice, since only the event loop's thread touches them."""

    def __init__(self) -> None:
        self.decisions: Counter[tuple[str, ...]] = Counter()
        self.rewards: Counter[tuple[str, ...]] = Counter()
        self.errors: Counter[tuple[str, ...]] = Counter()
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.commits = Histogram(
            "polyarm_commit_seconds", "Time taken by a group commit.", registry=self.registry, buckets=_SECONDS
        )

    def collect(self) -> Iterator[CounterMetricFamily]:
        for name, words, labels, counts in (
            ("decisions", "Decisions answered, repeats included.", ["experiment"], self.decisions),
            ("rewards", "Rewards received.", ["experiment", "status"], self.rewards),
            ("errors", "Requests refused or failed.", ["status"], self.errors),
        ):
            family = CounterMetricFamily(f"polyarm_{name}", words, labels=labels)
            for values, count in counts.items():
                family.add_metric(values, count)
            yield family
