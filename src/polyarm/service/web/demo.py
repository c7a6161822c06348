"""Simulated visitors, so that there is something to watch. The headlines and their rates are made up."""

import random

from polyarm.service.commits.jobs import Job
from polyarm.service.errors import ExistsError, NotFoundError
from polyarm.service.local import LocalBackend
from polyarm.service.messages.requests import DecisionRequest, RewardRequest, Settings
from polyarm.service.web.batcher import Batcher

NAME = "demo"
RATES: dict[str | int, float] = {
    "Our autumn range is here": 0.08,
    "Ten coats we love this autumn": 0.11,
    "The coat that sold out twice": 0.16,
    "Autumn essentials": 0.06,
}
_VISITORS_AT_ONCE = 60
# A forgotten demo must not fill a disk.
_MOST_VISITORS = 200_000


class Demo:
    def __init__(self, local: LocalBackend) -> None:
        self.visitors = 0
        try:
            local.create(Settings(name=NAME, arms=list(RATES), wait=1.0, simulated=True))
        except ExistsError:
            # Made-up visitors must never enter a real experiment's log.
            if not local.report(NAME).simulated:
                raise

    async def feed(self, batcher: Batcher) -> None:
        if self.visitors >= _MOST_VISITORS:
            return
        try:
            decisions = await batcher.run(Job(NAME, decisions=[DecisionRequest()] * _VISITORS_AT_ONCE))
            clicks = [each.id for each in decisions if random.random() < RATES.get(each.arm, 0.1)]
            await batcher.run(Job(NAME, rewards=[RewardRequest(id=each, reward=1.0) for each in clicks]))
            self.visitors += len(decisions)
        except NotFoundError:
            self.visitors = _MOST_VISITORS
