"""The sums that every estimator needs, gathered a chunk of rows at a time in constant memory."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.log.log import Codes
from polyarm.inference.intervals import Moments

#: Rows, or whole units, are dealt into at most this many groups. Groups are independent of one another, so
#: their sums carry all that an interval needs, however long the log is.
MOST_GROUPS = 8192
#: The caps that shrinkage may put on the weights: 2, 4, 8, ...
CAPS = 2.0 ** np.arange(1, 40)


class WeightedSums:
    """One candidate's sums over the rows that it was judged on.

    A row's weight is the candidate's probability of the logged arm, over the propensity. Its residual is the
    reward less the model's prediction for the logged arm, and `direct` is the model's prediction for the
    candidate. With no model, the prediction is 0.
    """

    def __init__(self, groups: int, usual_residual: float) -> None:
        self.rows = np.zeros(groups)
        self.direct = np.zeros(groups)
        self.weight = np.zeros(groups)
        self.correction = np.zeros(groups)
        self.weight_squares = 0.0
        self.weight_cubes = 0.0
        self.largest_weight = 0.0
        self.residuals = Moments(usual_residual)
        #: The candidate's probability on arms that the log never shows, summed over rows.
        self.unseen = 0.0
        self.matched = 0
        self.correction_squares = 0.0
        #: By the last cap that a weight w reaches, the sums of 1, w, e, we, e², we² and w²e², for residuals e.
        self.by_cap = np.zeros((7, len(CAPS)))

    def add(self, group: Ints, weight: Floats, residual: Floats, direct: Floats | None = None) -> None:
        """Take in some rows."""
        groups = len(self.rows)
        self.rows += np.bincount(group, minlength=groups)
        if direct is not None:
            self.direct += np.bincount(group, direct, groups)
        self.residuals.add(residual)

        matched = np.flatnonzero(weight > 0)
        if len(matched) < len(group):
            group, weight, residual = group[matched], weight[matched], residual[matched]
        correction = weight * residual
        self.weight += np.bincount(group, weight, groups)
        self.correction += np.bincount(group, correction, groups)
        self.weight_squares += float(weight @ weight)
        self.weight_cubes += float((weight * weight) @ weight)
        self.largest_weight = float(weight.max(initial=self.largest_weight))
        if direct is not None:
            self.matched += len(weight)
            self.correction_squares += float(correction @ correction)
            heavy = np.flatnonzero(weight >= CAPS[0])
            self._add_heavy(weight[heavy], residual[heavy], correction[heavy])

    def _add_heavy(self, weight: Floats, residual: Floats, correction: Floats) -> None:
        cap = np.minimum(np.frexp(weight / CAPS[0])[1] - 1, len(CAPS) - 1).astype(np.int64)
        terms = (None, weight, residual, correction, residual**2, correction * residual, correction**2)
        for sums, term in zip(self.by_cap, terms, strict=True):
            sums += np.bincount(cap, term, len(CAPS))

    def add_choices(
        self,
        group: Ints,
        arm: Ints | Codes,
        reward: Floats,
        propensity: Floats,
        probabilities: Floats,
        predictions: Floats | None = None,
    ) -> None:
        """Take in logged rows, with the candidate's probabilities and the model's predictions.

        Both are rows by arms. Probabilities that are the same for every row may be given once.
        """
        rows = np.arange(len(arm))
        constant = probabilities.ndim == 1
        weight = (probabilities[arm] if constant else probabilities[rows, arm]) / propensity
        if predictions is None:
            self.add(group, weight, reward)
            return
        if constant:
            used = np.flatnonzero(probabilities)
            direct = predictions[:, used] @ probabilities[used]
        else:
            direct = np.einsum("ra,ra->r", probabilities, predictions)
        self.add(group, weight, reward - predictions[rows, arm], direct)

    def merge(self, other: "WeightedSums") -> None:
        """Take in another's rows. All but two of the attributes are plain sums."""
        self.largest_weight = max(self.largest_weight, other.largest_weight)
        self.residuals.sums += other.residuals.sums
        for name in vars(self).keys() - {"largest_weight", "residuals"}:
            vars(self)[name] += vars(other)[name]

    @property
    def effective_rows(self) -> float:
        """How many equally weighted rows would be as informative: (Σw)² / Σw²."""
        return float(self.weight.sum()) ** 2 / self.weight_squares if self.weight_squares else 0.0

    @property
    def effective_groups(self) -> float:
        """The same for independent groups: far fewer, when a few units make up the log."""
        squares = float(self.weight @ self.weight)
        return float(self.weight.sum()) ** 2 / squares if squares else 0.0

    @property
    def heavy_weight(self) -> float:
        """The weight of the rows that make up the variance: Σw³ / Σw²."""
        return self.weight_cubes / self.weight_squares if self.weight_squares else 0.0
