"""One arm's Gaussian process, on clusters of its observations."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined, reordered
from polyarm.core.numerics.vectors import add_scaled, dot, fill
from polyarm.core.state import State
from polyarm.models.kernel.clusters import Clusters
from polyarm.models.kernel.covariance import LEVEL, RELEVANCE, SIGNAL, Covariance, likeness

# A share of the prior variance that is added to the noise, and outweighs rounding errors.
_JITTER = 1e-4


class SparseGaussianProcess(State):
    """The posterior given each cluster's mean reward, whose noise is 1 / count.

    A cluster's blur, the variance of its members' places, adds to its squared distance from anything else.
    With K the clusters' covariance and y their rewards, the process keeps a lower triangular root M with
    MᵀM = K⁻¹, and the weights K⁻¹y. Both follow from the clusters alone, and are built a row at a time.
    Single precision halves the memory that each choice has to read, which is what its time goes on.
    """

    def __init__(self, budget: int, features: int) -> None:
        self.clusters = Clusters(budget, features)
        self._placed = self._solved = 0
        self._places = np.zeros((features, budget), np.float32)
        self._blurs = np.zeros(budget, np.float32)
        self._root = np.zeros((budget, budget), np.float32)
        self._whitened = np.zeros(budget)
        self._weights = np.zeros(budget, np.float32)
        self._place = np.zeros(features)
        self._row = np.zeros(budget, np.float32)
        self._work = np.zeros((3, budget), np.float32)
        self._partners = np.zeros(budget, np.int64)

    def outdate(self) -> None:
        self._placed = self._solved = 0

    @outlined
    def _locate(self, prior: Covariance) -> None:
        for i in range(self._placed, self.clusters.size):
            prior.place(self.clusters.centres[i], self._place)
            blur = 0.0
            for j in range(self._place.size):
                self._places[j, i] = self._place[j]
                blur += prior.stretched(self.clusters.variances[i, j], j)
            self._blurs[i] = min(blur, 1e6)
        self._placed = self.clusters.size

    def _focus(self, i: int) -> None:
        for j in range(self._place.size):
            self._place[j] = self._places[j, i]

    @outlined
    @reordered
    def _measure(self, place: Floats, size: int) -> None:
        """Put the squared distances to the first clusters' centres in the row."""
        row = self._row
        fill(row, size, 0.0)
        for j in range(place.size):
            here, places = np.float32(place[j]), self._places[j]
            for i in range(size):
                row[i] += (places[i] - here) * (places[i] - here)

    def _compare(self, place: Floats, blur: float, size: int, level: float, signal: float) -> None:
        """Put the covariances with the first clusters in the row."""
        self._measure(place, size)
        row, blurs = self._row, self._blurs
        for i in range(size):
            row[i] = np.float32(level) + np.float32(signal) * likeness(row[i] + blurs[i] + np.float32(blur))

    @outlined
    def _explain(self, size: int) -> float:
        """How much variance the first clusters explain, of a value that has the row's covariances."""
        along = self._work[0]
        for i in range(size):
            along[i] = dot(self._root[i], self._row, i + 1)
        return float(dot(along, along, size))

    def _alone(self, i: int) -> float:
        """The share of a cluster's pairs of members that are one member twice."""
        return float(min(1.0 / self.clusters.counts[i], 1.0))

    @outlined
    def solve(self, prior: Covariance, centre: float, scale: float) -> None:
        """Catch up with the clusters. Rewards are measured from `centre`, in units of `scale`."""
        self._locate(prior)
        for i in range(self._solved, self.clusters.size):
            self._focus(i)
            self._compare(self._place, self._blurs[i], i, prior.level, prior.signal)
            mutual = likeness(self._blurs[i] + self._blurs[i])
            variance = prior.level + prior.signal * (mutual + (1.0 - mutual) * self._alone(i))
            noise = 1.0 / self.clusters.counts[i] + _JITTER * variance
            shrink = 1.0 / math.sqrt(max(variance - self._explain(i), 0.0) + noise)
            row, along, surprise = self._root[i], self._work[0], (self.clusters.rewards[i] - centre) / scale
            fill(row, i, 0.0)
            for j in range(i):
                add_scaled(row, -along[j] * shrink, self._root[j], j + 1)
                surprise -= along[j] * self._whitened[j]
            row[i], self._whitened[i], self._weights[i] = shrink, surprise * shrink, 0.0
            add_scaled(self._weights, self._whitened[i], row, i + 1)
        self._solved = self.clusters.size

    def predict(self, prior: Covariance, place: Floats) -> float:
        self._compare(place, 0.0, self._solved, prior.level, prior.signal)
        return float(dot(self._row, self._weights, self._solved))

    def variance(self, prior: Covariance) -> float:
        """At the place last predicted, in units of the noise's."""
        whole = prior.level + prior.signal
        return float(max(whole - self._explain(self._solved), 1e-6 * whole))

    def _inner_variance(self, prior: Covariance, i: int) -> float:
        """How much rewards vary within a cluster: the noise, and the signal that its blur hides."""
        return float(1.0 + prior.signal * (1.0 - likeness(self._blurs[i] + self._blurs[i])))

    def misfit(self, prior: Covariance, scale: float) -> float:
        """yᵀK⁻¹y and its like within clusters, whose mean over the rewards estimates the noise."""
        result = 0.0
        for i in range(self._solved):
            result += self._whitened[i] ** 2 + self.clusters.scatters[i] / scale**2 / self._inner_variance(prior, i)
        return result

    @outlined
    @reordered
    def report_slopes(self, prior: Covariance, scale: float, noise_variance: float) -> None:
        """The log evidence's slope along a parameter is ½ Σ Q ∘ ∂K, where Q = ααᵀ / noise − K⁻¹.

        α is the weights (Rasmussen and Williams, 2006, equation 5.9). Q is made a row at a time.
        """
        size, q, pulls, blur_pulls = self._solved, self._work[0], self._work[1], self._work[2]
        fill(blur_pulls, size, 0.0)
        for i in range(size):
            fill(q, i + 1, 0.0)
            add_scaled(q, self._weights[i] / noise_variance, self._weights, i + 1)
            for later in range(i, size):
                add_scaled(q, -self._root[later, i], self._root[later], i + 1)
            # Each pair is met once, not twice, which leaves the ½ to the diagonal alone.
            alone = 0.5 * q[i] * self._alone(i)
            # The scatter within the cluster depends on the parameters just as that share does.
            inner = self._inner_variance(prior, i)
            scatter = self.clusters.scatters[i] / scale**2 / noise_variance / inner
            alone += 0.5 * (scatter - max(self.clusters.counts[i] - 1.0, 0.0)) / inner
            q[i] = 0.5 * q[i] - alone
            self._focus(i)
            self._compare(self._place, self._blurs[i], i + 1, 0.0, 1.0)
            level = signal = alone
            for h in range(i + 1):
                level += q[h]
                signal += q[h] * self._row[h]
                pulls[h] = q[h] * self._row[h] * self._row[h]
            prior.add_slope(LEVEL, prior.level * level)
            prior.add_slope(SIGNAL, prior.signal * signal)
            for h in range(i + 1):
                blur_pulls[h] += pulls[h]
                blur_pulls[i] += pulls[h]
            for j in range(self._place.size):
                places, here, pull = self._places[j], self._places[j, i], np.float32(0.0)
                for h in range(i + 1):
                    pull += pulls[h] * (places[h] - here) * (places[h] - here)
                prior.add_slope(RELEVANCE + j, -prior.signal * pull)
        for i in range(size):
            for j in range(self._place.size):
                blur = prior.stretched(self.clusters.variances[i, j], j)
                prior.add_slope(RELEVANCE + j, -prior.signal * blur_pulls[i] * blur)

    def add(self, prior: Covariance, x: Floats, reward: float) -> None:
        self.clusters.add(x, reward)
        if self.clusters.size == self._blurs.size:
            self._make_room(prior)

    @outlined
    def _make_room(self, prior: Covariance) -> None:
        """Free a quarter of the room, by merging the pairs that add least blur (Ward, 1963).

        Rewards have no say: clusters that were formed by them would make noise look like signal.
        """
        self._locate(prior)
        size, costs, taken = self.clusters.size, self._work[0], self._work[1]
        fill(taken, size, 0.0)
        for i in range(size):
            self._find_partner(i)
        wanted = size // 4
        while wanted > 0:
            best = -1
            for i in range(size):
                if not taken[i] and (best < 0 or costs[i] < costs[best]):
                    best = i
            partner = self._partners[best]
            if taken[partner]:
                self._find_partner(best)
            else:
                self.clusters.merge(best, partner)
                taken[best] = taken[partner] = 1.0
                wanted -= 1
        self.clusters.tidy()
        self.outdate()

    @outlined
    def _find_partner(self, i: int) -> None:
        size, counts, taken, row = self.clusters.size, self.clusters.counts, self._work[1], self._row
        self._focus(i)
        self._measure(self._place, size)
        for h in range(size):
            # Among equal contexts each takes its neighbour, so that they do not all want the same one.
            row[h] = (row[h] + 1e-12 * abs(i - h)) * counts[i] * counts[h] / (counts[i] + counts[h])
        best, least = -1, np.float32(0.0)
        for h in range(size):
            if (row[h] < least or best < 0) and h != i and not taken[h]:
                best, least = h, row[h]
        self._partners[i], self._work[0, i] = best, least
