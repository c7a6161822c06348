"""Starts afresh when the arms have moved apart, and not when they have moved together."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import gather, largest, total
from polyarm.core.problem import Problem
from polyarm.core.state import Copies, State, overwrite
from polyarm.models.statistics.moments import ArmMoments
from polyarm.policies.change.restarting import Restarting, RestartingLearner
from polyarm.policies.change.watch import Watch
from polyarm.rules.base.learner import NO_KEYS, Learner

# In a trial the favourite gets this share of the choices, its rivals as much together, and the policy the rest.
_SHARE = 0.3
# The log odds against a needless restart at the first alarm. They grow with the count of alarms.
_LOG_ODDS = 4.0
# The rewards that check an arm which is far behind.
_OWED = 6.0
# Restarts that find the same favourite may spend this much of one life's choices on other arms, in all.
_MOST_WASTED = 0.6


class Rechecking(Restarting):
    """As `Restarting`, but a shift in the rewards starts a trial, and only a trial that shows a change restarts.

    The trial plays the favourite beside the rivals that the shift could have put ahead. If they moved too, nothing
    is lost, and shifts of that size are soon let pass. After a real change and without a context, shifts restart
    at once, for as long as that turns up new favourites or costs little.

    >>> import polyarm as pa
    >>> world = pa.Switching([pa.BernoulliArms([0.2, 0.5]), pa.BernoulliArms([0.5, 0.2])], every=2000)
    >>> rule = pa.SoftUCB(pa.Levelled())
    >>> checked, unchecked = pa.simulate([Rechecking(rule), rule], world, 4000, 20, seed=0).summary()["regret"]
    >>> checked < unchecked / 2
    True
    """

    def check(self) -> None:
        super().check()
        if not (self.estimator.posterior or self.policy.resolve(Problem((0,))).estimator.posterior):
            raise self.refuse("policy", "one whose model has a posterior, such as SoftUCB(Levelled())")

    def start(self, problem: Problem) -> Learner:
        return RecheckingLearner(problem, self.copyable(problem), self.policy.contextual)


class CheckedLife(State):
    axes = {"cleared": "arms fixed"}

    def __init__(self, learner: Learner, arms: int) -> None:
        self.learner, self.rewards = learner, ArmMoments(arms)
        self.cleared, self.alarms = np.zeros((arms, 2)), 0


class RecheckingLearner(RestartingLearner):
    axes = {"_all": "arms", "former": "arms"}
    lives: Copies[CheckedLife]  # type: ignore[assignment]

    def keep(self, inner: Learner, problem: Problem) -> None:
        # The second of each stays new.
        self.lives = Copies(CheckedLife(inner, problem.arms), 2)
        self.watches = Copies(Watch(problem.arms, self._predicts), 2)
        # While `trust` is above 0, an alarm is taken for a change. `former` marks the favourite before the last one.
        self.trust, self.former = 0.0, np.zeros(problem.arms, np.bool_)
        self._all, self._values = np.zeros(problem.arms, np.int64), np.zeros(problem.arms)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.decide(x, arms, rng)[0]

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        return NO_KEYS if self.watches[0].trial.under_way else self.lives[0].learner.slate_keys(x, arms, out, rng)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.lives[0].learner.probabilities(x, arms, out)
        if self.watches[0].trial.under_way:
            self._try_rivals(x, arms, out)

    @outlined
    def _try_rivals(self, x: Floats, arms: Ints, out: Floats) -> None:
        watch, values = self.watches[0], self._values
        if self._predicts:
            self.lives[0].learner.values(x, arms, values)
        else:
            gather(watch.expected, arms, values)
        top, favourite = largest(values, arms.size), -1
        for i in range(arms.size):
            favourite = i if (values[i] == top if self._predicts else arms[i] == watch.favourite) else favourite
        for i in range(arms.size):
            wanted = watch.trial.wants(arms[i], top - values[i], self.lives[0].cleared)
            values[i] = i != favourite and (wanted or watch.trial.unchosen[arms[i]] > 0.0)
        rivals = total(values, arms.size)
        if rivals > 0.0 and favourite >= 0:
            for i in range(arms.size):
                out[i] = (1.0 - 2.0 * _SHARE) * out[i] + _SHARE * (values[i] / rivals + (i == favourite))

    def chosen(self, x: Floats, arm: int) -> None:
        unchosen = self.watches[0].trial.unchosen
        unchosen[arm] = max(unchosen[arm] - 1.0, 0.0)
        self.lives[0].learner.chosen(x, arm)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        life, watch = self.lives[0], self.watches[0]
        if watch.trial.alarm != 0.0 and watch.expected[arm] > -math.inf:
            self._enter(x, arm, reward)
        watch.each.update(arm, reward)
        if self._predicts:
            watch.pooled.update(0, reward)
        life.rewards.add(arm, reward)
        life.learner.update(x, arm, reward, propensity)

    @outlined
    def _enter(self, x: Floats, arm: int, reward: float) -> None:
        watch, values, trial = self.watches[0], self._values, self.watches[0].trial
        if not self._predicts:
            gap = watch.expected[watch.favourite] - watch.expected[arm]
            trial.add(arm, reward, reward - watch.expected[arm], gap, arm == watch.favourite)
        elif trial.under_way:
            self._number_arms()
            self.lives[0].learner.values(x, self._all, values)
            gap = largest(values, self._all.size) - values[arm]
            watch.mean_gap += (gap - watch.mean_gap) / (trial.age + trial.unweighed + 1.0)
            trial.add(arm, reward, reward - values[arm], gap, gap <= watch.mean_gap)
        else:  # Only the size of the move is still of interest.
            trial.add(arm, reward, reward - trial.usual[arm], 0.0, True)

    def _number_arms(self) -> None:
        for arm in range(self._all.size):
            self._all[arm] = arm

    @outlined
    def review(self, x: Floats) -> None:
        life, watch = self.lives[0], self.watches[0]
        life.learner.review(x)
        if watch.trial.due() and watch.trial.changed(life.cleared, _LOG_ODDS + math.log(life.alarms)):
            self.trust = 0.0 if self._predicts else 1.0
            self._restart_from(watch.favourite)
        move = watch.alarm()
        if move != 0.0:
            self._begin_trial(x, move)
            if self.trust > 0.0:
                self._restart_on_trust()

    @outlined
    def _begin_trial(self, x: Floats, move: float) -> None:
        life, watch, trial = self.lives[0], self.watches[0], self.watches[0].trial
        favourite, noise, kurtosis = watch.most_played(), watch.noise(), watch.each.scale.kurtosis
        watch.usual_rewards(life.rewards, move, self._values)
        overwrite(self.watches, 0, 1)
        watch.favourite, life.alarms = favourite, life.alarms + 1
        self._number_arms()
        beliefs = life.learner.beliefs(x, self._all)
        for arm in range(self._all.size):
            trial.usual[arm], watch.expected[arm] = self._values[arm], beliefs.mean(arm)
            trial.ever[arm] = life.rewards.means[arm]
            trial.doubts[arm] = 0.0 if self._predicts else beliefs.spread(arm) ** 2 + beliefs.spread(favourite) ** 2
            # At the 1st, 2nd, 4th, 8th... alarm, an arm so far behind that a few rewards can check it gets them.
            far = self._predicts or beliefs.mean(favourite) - beliefs.mean(arm) > 0.5 * math.sqrt(noise)
            if life.alarms & (life.alarms - 1) == 0 and far and arm != favourite:
                trial.owed[arm] = trial.unchosen[arm] = _OWED
            for side in range(2):  # What was cleared slowly lapses.
                life.cleared[arm, side] *= (life.alarms / (life.alarms + 1.0)) ** 0.2
        trial.begin(move, noise, kurtosis, life.cleared)

    @outlined
    def _restart_on_trust(self) -> None:
        """The last restart was needed if the favourite before it is now clearly behind. If not, it used up trust."""
        watch, counts = self.watches[0], self.lives[0].rewards.counts
        self.trust -= (1.0 - counts[watch.favourite] / total(counts, counts.size)) / _MOST_WASTED
        for arm in range(counts.size):
            gap = watch.expected[watch.favourite] - watch.expected[arm]
            if self.former[arm] and gap > 2.5 * math.sqrt(watch.trial.doubts[arm]):
                self.trust = 1.0
        if self.trust > 0.0:
            self._restart_from(watch.favourite)

    @outlined
    def _restart_from(self, favourite: int) -> None:
        for arm in range(self._all.size):
            self.former[arm] = arm == favourite
        self.renew()
        self.restarts += 1

    @outlined
    def renew(self) -> None:
        overwrite(self.lives, 0, 1)
        overwrite(self.watches, 0, 1)
