"""`check_policy`, and the checks that it runs."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.checks.trial import CheckError, Trial, require
from polyarm.checks.whole_numbers import no_fraction_is_lost
from polyarm.core.errors import CodeError, InputError
from polyarm.policies.registry import as_policy, parse_policy
from polyarm.rules.base.rule import Policy


def check_policy(policy: Policy | str, arms: list[Any] | None = None) -> None:
    """Raise `CheckError`, naming each check that the policy fails.

    Give `arms` if the policy has a parameter for each arm. The checks are seeded, so the answer never varies.

    >>> check_policy("UCB(c=1)")
    """
    policy, failures = as_policy(policy), []
    for check in CHECKS:
        try:
            check(Trial(policy, arms))
        except (CheckError, CodeError, InputError, IndexError) as error:
            failures.append(f"- {check.__name__.replace('_', ' ')}: {error}")
    require(not failures, "\n".join([f"{policy!r} fails these checks:", *failures]))


def text_reads_back(trial: Trial) -> None:
    with contextlib.suppress(InputError):
        if parse_policy(repr(trial.policy)) == trial.policy:
            return
    raise CheckError("parse_policy(repr(policy)) is not the policy")


def probabilities_sum_to_one(trial: Trial) -> None:
    for rows in 0, 1, 40:
        bandit = trial.bandit(rows)
        for eligible in None, trial.arms[-1:], trial.arms[::2]:
            chances = list(bandit.probabilities(trial.context(), eligible).values())
            valid = min(chances) >= 0 and math.isclose(sum(chances), 1, abs_tol=1e-9)
            require(valid, f"after {rows} rewards they are {chances}")


def choices_are_eligible(trial: Trial) -> None:
    bandit = trial.bandit(40)
    for eligible in [trial.arms[:1], trial.arms[-1:], trial.arms[::2]] * 20:
        arm = bandit.choose(trial.context(), eligible)
        require(arm in eligible, f"it chose {arm!r} from {eligible}")


def probabilities_match_choices(trial: Trial) -> None:
    """A choice may move the next one's probabilities, so each is compared with its own."""
    for rows in 0, 12:
        bandit, context = trial.bandit(rows), trial.context()
        excess, variance = np.zeros(len(trial.arms)), np.zeros(len(trial.arms))
        for _ in range(trial.draws):
            chances = np.array(list(bandit.probabilities(context).values()))
            excess[trial.arms.index(bandit.choose(context))] += 1
            excess, variance = excess - chances, variance + chances * (1 - chances)
        close = np.abs(excess) <= 5 * np.sqrt(np.abs(variance)) + 2
        require(
            close.all(), f"of {trial.draws:,} choices, the arms got {excess.round().tolist()} more than their share"
        )


def batch_equals_rows(trial: Trial) -> None:
    arms, rewards, contexts = trial.log(60)
    whole, single = trial.bandit(), trial.bandit()
    whole.update_many(arms, rewards, contexts)
    for row, arm in enumerate(arms):
        single.update(arm, rewards[row], contexts and contexts[row])
    asked = [trial.context() for _ in range(20)]
    batch = asked if trial.contextual else len(asked)
    chances = [list(single.probabilities(context).values()) for context in asked]
    require(np.allclose(whole.probabilities_many(batch), chances, atol=1e-6), "the probabilities differ")
    require(whole.choose_many(batch) == [single.choose(context) for context in asked], "the choices differ")


def saved_bandit_resumes(trial: Trial) -> None:
    bandit = trial.bandit(30)
    bandit.choose(trial.context())
    loaded = Bandit.from_bytes(bandit.to_bytes())
    for step in range(100):
        context = trial.context()
        arm = bandit.choose(context)
        same = loaded.choose(context) == arm and loaded.probabilities(context) == bandit.probabilities(context)
        require(same, f"the copy parts from it {step} steps after loading")
        reward = trial.reward(arm, context)
        bandit.update(arm, reward, context)
        loaded.update(arm, reward, context)


def refused_call_changes_nothing(trial: Trial) -> None:
    bandit, context, arm = trial.bandit(30), trial.context(), trial.arms[0]
    contexts = [context, context] if trial.contextual else None
    calls: dict[str, Callable[[], object]] = {
        "a NaN reward": lambda: bandit.update(arm, math.nan, context),
        "an unknown arm": lambda: bandit.update("no such arm", 1, context),
        "a NaN feature": lambda: bandit.update(arm, 1, [math.nan, 0.0]),
        "a batch with an infinite reward": lambda: bandit.update_many([arm, arm], [1, math.inf], contexts),
        "a choice among no arms": lambda: bandit.choose(context, []),
    }
    before = bandit.probabilities(context), repr(bandit.values(context))
    for name, call in calls.items():
        with contextlib.suppress(InputError):
            call()
            raise CheckError(f"{name} was accepted")
        require((bandit.probabilities(context), repr(bandit.values(context))) == before, f"{name} changed it")


def arms_come_and_go(trial: Trial) -> None:
    """The first arm is taught to be the best and the second the worst, so that a shift by one place shows."""
    bandit, context, arms = trial.bandit(), trial.context(), trial.arms
    for _ in range(20):
        for arm, reward in zip(arms, [1.0, 0.0] + [0.5] * len(arms), strict=False):
            bandit.update(arm, reward, context)
    before = bandit.values(context)
    bandit.add_arm("an added arm")
    bandit.remove_arm(arms[0])
    after = bandit.values(context)
    if len(arms) > 2 and before[arms[1]] < before[arms[2]]:
        require(after[arms[1]] < after[arms[2]], f"the values were {before}, and are then {after}")
    for _ in range(20):
        bandit.update(bandit.choose(context), 1, context)
    chances = list(bandit.probabilities(context).values())
    require(math.isclose(sum(chances), 1, abs_tol=1e-9), f"the probabilities are then {chances}")


def learns_an_easy_problem(trial: Trial) -> None:
    """It starts from a few rewards of each arm, so that a rule which never explores can pass."""
    if not trial.core.learns:
        return
    bandit, hits = trial.bandit(20 * len(trial.arms)), []
    for _ in range(1500):
        context = trial.context()
        arm = bandit.choose(context)
        bandit.update(arm, trial.reward(arm, context), context)
        hits.append(arm == trial.best(context))
    _require_learning(hits[-1000:], len(trial.arms))


def learns_from_offers(trial: Trial) -> None:
    """No name comes twice, so only the features can tell. Halfway, a saved copy takes over."""
    if not trial.policy.offers:
        return
    bandit, hits = Bandit(None, trial.policy, seed=0), []
    for step in range(1000):
        context = trial.context()
        offer = {f"{step} {arm}": {"kind": str(arm)} for arm in trial.rng.permutation(len(trial.arms))}
        if step == 500:
            bandit, before = Bandit.from_bytes(bandit.to_bytes()), bandit.probabilities(context, offer)
            require(bandit.probabilities(context, offer) == before, "a saved copy has other probabilities")
        name = bandit.choose(context, offer)
        arm = trial.arms[int(offer[name]["kind"])]
        bandit.update(name, trial.reward(arm, context), context, features=offer[name])
        hits.append(arm == trial.best(context))
    _require_learning(hits[500:], len(trial.arms))


def _require_learning(hits: list[bool], arms: int) -> None:
    share, chance = float(np.mean(hits)), 1 / arms
    require(share > chance + 0.15 * (1 - chance), f"it takes the best arm in {share:.0%} of its later choices")


CHECKS = (
    text_reads_back,
    probabilities_sum_to_one,
    choices_are_eligible,
    probabilities_match_choices,
    batch_equals_rows,
    saved_bandit_resumes,
    refused_call_changes_nothing,
    arms_come_and_go,
    no_fraction_is_lost,
    learns_an_easy_problem,
    learns_from_offers,
)
