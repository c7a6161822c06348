"""Imported by the process from which servers are forked, so that each starts with the default policy loaded."""

import polyarm.service.web.server  # noqa: F401
from polyarm.bandit.bandit import Bandit
from polyarm.service.state.learner import Learner

Learner(Bandit(2)).warm_up(None)
