"""What this replica has done since it started, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.decisions = Counter(
            "polyarm_decisions", "Decisions answered, repeats included.", ["experiment"], registry=registry
        )
        self.rewards = Counter("polyarm_rewards", "Rewards received.", ["experiment", "status"], registry=registry)
        self.errors = Counter("polyarm_errors", "Requests refused or failed.", ["status"], registry=registry)
        self.commits = Histogram(
            "polyarm_commit_seconds", "Time taken by a group commit.", registry=registry, buckets=_SECONDS
        )
