"""The model of rewards behind the doubly robust estimator and the direct method."""

from dataclasses import dataclass

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.candidates.policy import COSTLY_FITTED, seated
from polyarm.evaluation.candidates.seat import Seat
from polyarm.evaluation.estimators.estimate import Baseline
from polyarm.evaluation.log.folds import Folds
from polyarm.evaluation.log.log import Log, thinned
from polyarm.features.encoder import Encoder
from polyarm.models.linear.linear import Linear
from polyarm.models.model import Model
from polyarm.models.sparse.sparse import Sparse
from polyarm.models.tabular.normal import Normal
from polyarm.rules.greedy import Greedy

# The model only removes noise, and more rows than these would remove little more.
MOST_ROWS = 300_000
MOST_CELLS = 20_000_000
PROBED_ROWS = 5000


@dataclass(frozen=True)
class Predictor:
    #: Ahead of the bandit, as in `BanditPolicy`.
    policy: Greedy
    bandit: Bandit | None
    encoder: Encoder | None
    #: The logged mean, which stands in where the model knows nothing.
    mean: float
    range: tuple[float, float]
    #: Set if the bandit is asked about each row's offer.
    seat: Seat | None = None

    def __call__(self, log: Log, rows: Ints) -> Floats:
        """Each arm's predicted reward, in the log's columns."""
        bandit, shape = self.bandit, (len(rows), log.width(rows))
        if bandit is None:
            values = np.full((1, shape[1]), self.mean)
        elif self.seat is not None:
            values = self.seat.ask_each(log, rows, lambda _, context, offer: bandit.values(context, offer))
        else:
            values = bandit.values_many(1 if self.encoder is None else self.encoder.encode_many(log.situations(rows)))
        np.copyto(values, self.mean, where=np.isnan(values))
        return np.broadcast_to(values.clip(*self.range, out=values), shape)


class RewardModel:
    """Fits a model for each fold, on a sample of the log that is encoded once for them all."""

    def __init__(self, log: Log, folds: Folds, baseline: Baseline, model: Model | None) -> None:
        situated = log.context is not None or log.position is not None
        self._policy = Greedy(model or (Sparse(discount=1) if log.open else Linear() if situated else Normal()))
        self._contextual = situated and self._policy.contextual
        self._by_offer = log.wide or self._policy.offers
        self._log, self._folds, self._mean, self._range = log, folds, baseline.mean, baseline.range
        self._sample = thinned(np.arange(len(log)), COSTLY_FITTED if self._by_offer else MOST_ROWS)
        self._encoder, self._encoded = Encoder(), None
        if self._contextual and not self._by_offer:
            if len(log) > PROBED_ROWS:
                self._encoder.learn_many(log.situations(thinned(self._sample, PROBED_ROWS)))
                self._sample = thinned(self._sample, MOST_CELLS // max(self._encoder.width, 1))
            encoded = self._encoder.learn_many(log.situations(self._sample))
            self._encoded = encoded if encoded.size else None

    def predictor(self, fold: int) -> Predictor:
        """For a fold, from a model that has not seen it."""
        log, encoded = self._log, self._encoded
        training = np.flatnonzero(self._folds.may_train(fold, self._sample))
        if len(training) == 0:
            return Predictor(self._policy, None, None, self._mean, self._range)
        rows = self._sample[training]
        if self._by_offer:
            bandit, seat = seated(self._policy, log, Log.situations if self._contextual else None, seed=0)
            seat.teach(bandit, log, rows, as_logged=False)
            return Predictor(self._policy, bandit, None, self._mean, self._range, seat)
        bandit = Bandit(len(log.arms), self._policy, seed=0)
        bandit.update_many(log.arm[rows], log.reward[rows], None if encoded is None else encoded[training])
        return Predictor(self._policy, bandit, None if encoded is None else self._encoder, self._mean, self._range)
