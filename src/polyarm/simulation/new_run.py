"""Starts a policy on a plan's world, with the features in the form that a `Bandit` would give it."""

import dataclasses

import numpy as np

from polyarm.core.errors import InputError
from polyarm.core.jit.memory import size_of, within_memory
from polyarm.core.problem import MOST_ARMS, MOST_CONTEXTS, Problem, Room
from polyarm.environments.table_features import Requests
from polyarm.features.contexts import NUMBER
from polyarm.features.hashed.hashing import HashingEncoder
from polyarm.features.hashed.requests import ENTRY
from polyarm.rules.base.rule import Policy
from polyarm.simulation.plan import Plan
from polyarm.simulation.run import Run, WeightedRun
from polyarm.simulation.views import NamedView, RequestView, View, ViewedRun, WeightedViewedRun

# For a learner that has an arm for each item. Each thread holds two copies of it.
MOST_LEARNER_BYTES = 2 * 2**30
_FEW_ARMS = 16
# A pair of tokens has a weight for a reward's chance and one for its size, in a table that is best kept half empty.
_SLOTS_A_PAIR, _LEAST_SLOTS, _MOST_SLOTS = 4, 2**10, 2**27
# A number is read as a line, two curves of two knots each, and a category.
_NUMBER_TOKENS = 6


def new_run(policy: Policy, plan: Plan) -> Run:
    """Refuses a policy that cannot face the world."""
    delay = min(plan.delay, plan.steps) if plan.delay > 1 else 0
    with within_memory():
        problem, view = _problem(policy, plan)
        learner = policy.start(problem)
        if view is None:
            return (WeightedRun if learner.weighted else Run)(learner, plan.world, delay, problem.features)
        run = (WeightedViewedRun if learner.weighted else ViewedRun)(learner, plan.world, delay, problem.features)
        run.seen = view
        return run


def _problem(policy: Policy, plan: Plan) -> tuple[Problem, View | None]:
    environment, world = plan.environment, plan.world
    table, places = environment.table_features, world.means.size
    if table and policy.offers and (environment.offers_vary or policy.estimator.offers or table.crowded):
        room = _room(table.requests, places, plan.steps)
        return Problem(range(places), room.length, room=room), RequestView(table.requests, room, places)
    contexts = int(min(environment.contexts, plan.steps)) if world.x.size else 1
    if policy.keyed and contexts > MOST_CONTEXTS:
        raise InputError(f"{policy!r} could meet {contexts:,} contexts here; the limit is {MOST_CONTEXTS:,}.")
    if not (table and environment.offers_vary):
        return Problem(environment.names or range(places), world.x.size, contexts), None
    # Users may share a vector, so a policy that tells them apart gets their numbers. So does one that is blind.
    reads = policy.contextual and not policy.keyed
    rows = table.vectors if reads else np.arange(environment.contexts, dtype=float)[:, None]
    problem = Problem(table.names, rows.shape[1], contexts)
    _check_size(policy, problem)
    return problem, NamedView(rows, places)


def _check_size(policy: Policy, problem: Problem) -> None:
    """Judged from a few arms, since starting them all could exhaust the memory."""
    if problem.arms <= 2 * _FEW_ARMS:
        return
    few, more = (
        size_of(policy.start(dataclasses.replace(problem, names=problem.names[:arms], first_names=(*problem.names,))))
        for arms in (_FEW_ARMS, 2 * _FEW_ARMS)
    )
    size = (more - few) / _FEW_ARMS * problem.arms
    if size > MOST_LEARNER_BYTES or problem.arms > MOST_ARMS:
        raise InputError(
            f"{policy!r} learns about each of the {problem.arms:,} items apart, which would take {size / 2**30:,.1f} "
            f"GiB. The limits are {MOST_LEARNER_BYTES // 2**30} GiB and {MOST_ARMS:,} items. Use Auto(), a rule with "
            "model=Sparse(), or fewer items."
        )


def _room(requests: Requests, places: int, steps: int) -> Room:
    """For the longest request, and for the weights if every step's were new."""
    encoder, contexts, arms, pairs = requests.encoder, *(parts.sizes for parts in requests[1:])
    context, pair = int(contexts.max()), int(pairs.max(initial=0))
    length = ENTRY + context + int(np.sort(arms)[-places:].sum()) + places * pair
    longest = np.zeros(max(context, int(arms.max()) + pair))
    room = encoder.room(length * longest.itemsize, [longest.tobytes()])
    each_step = _tokens(encoder.contexts, contexts.mean()) * _tokens(encoder.arms, arms.mean() + pair)
    return room._replace(slots=int(np.clip(_SLOTS_A_PAIR * each_step * steps, _LEAST_SLOTS, _MOST_SLOTS)))


def _tokens(encoder: HashingEncoder, size: float) -> float:
    """About how many values a model reads in a context or an arm of this size, with the constant."""
    numbers = sum(field.kind == NUMBER for field in encoder.fields.values())
    return 1 + max(size - encoder.columns, 0) / ENTRY + encoder.columns + (_NUMBER_TOKENS - 1) * numbers
