import numpy as np
import pytest
from scipy import special, stats

import polyarm as pa
from polyarm.core.jit.memory import Memory
from polyarm.core.numerics.buffered_random import BufferedRandom
from polyarm.core.numerics.random import seed_word
from polyarm.core.numerics.variates import gamma_constants, propose_gamma, to_normals
from polyarm.models.tabular.beta_sampler import BetaSampler


class Sampler(pa.State):
    def __init__(self):
        self.rng = pa.Random(seed_word(0))

    def fill(self, out, kind, first, second):
        for i in range(out.size):
            if kind == 0:
                out[i] = self.rng.uniform()
            elif kind == 1:
                out[i] = self.rng.normal()
            elif kind == 2:
                out[i] = self.rng.gamma(first)
            elif kind == 3:
                out[i] = self.rng.beta(first, second)
            elif kind == 4:
                out[i] = self.rng.log_odds(first, second)
            elif kind == 5:
                out[i] = self.rng.below(7)
            else:
                self.rng.restart(np.uint64(1), i)
                out[i] = self.rng.uniform()


def draws(kind, first=1.0, second=1.0, size=400_000):
    out = np.zeros(size)
    Memory(Sampler()).method("fill", out, 0, 0.0, 0.0)(out, kind, first, second)
    return out


@pytest.mark.parametrize(
    ("kind", "parameters", "law"),
    [
        (0, (), stats.uniform()),
        (6, (), stats.uniform()),
        (1, (), stats.norm()),
        *((2, (shape,), stats.gamma(shape)) for shape in (1.0, 1.5, 4.0, 300.0, 1e9)),
        *((3, shapes, stats.beta(*shapes)) for shapes in [(1.0, 1.0), (0.5, 0.5), (0.1, 20.0), (30.0, 9000.0)]),
    ],
)
def test_each_sampler_follows_its_law(kind, parameters, law):
    assert stats.kstest(draws(kind, *parameters), law.cdf).pvalue > 0.001


class MixedSampler(pa.State):
    def __init__(self, rng):
        self.rng = rng

    def fill(self, normals, uniforms):
        for row in range(normals.shape[0]):
            normals[row, 0], uniforms[row, 0] = self.rng.normal(), self.rng.uniform()
            self.rng.normals(normals[row, 1:])
            self.rng.uniforms(uniforms[row, 1:])


@pytest.mark.parametrize("kind", [pa.Random, BufferedRandom])
@pytest.mark.parametrize("size", [1, 2, 21, 40])
def test_draws_made_together_or_ahead_follow_their_law_and_are_independent(kind, size):
    normals, uniforms = np.zeros((2, 100_000, size))
    Memory(MixedSampler(kind())).method("fill", np.zeros((2, 2)), np.zeros((2, 2)))(normals, uniforms)
    assert stats.kstest(normals.ravel(), stats.norm.cdf).pvalue > 0.001
    assert stats.kstest(uniforms.ravel(), stats.uniform.cdf).pvalue > 0.001
    assert np.unique(uniforms).size == uniforms.size
    for rows in np.hstack([normals, uniforms]), np.hstack([normals**2, uniforms]):
        with_next = np.hstack([rows[:-1], rows[1:]])
        assert np.abs(np.corrcoef(with_next.T) - np.eye(4 * size)).max() < 5 / np.sqrt(len(rows))


def test_normal_draws_have_six_digits_of_the_exact_transform():
    for bits in [0, -1, *np.random.default_rng(0).integers(-(2**63), 2**63, 2000).tolist()]:
        radius = np.sqrt(-2 * np.log(((bits % 2**64 >> 24) + 0.5) / 2**40))
        angle = 2 * np.pi * (bits % 2**24 + 0.5) / 2**24
        found = to_normals(np.int64(bits))
        assert found == pytest.approx((radius * np.sin(angle), radius * np.cos(angle)), abs=1e-5)


class BetaDraws(pa.State):
    def __init__(self, size, rng):
        self.rng, self.odds = rng, BetaSampler(size)

    def fill(self, out, alpha, beta):
        for i in range(out.shape[1]):
            self.odds.shape(i, out.shape[1], alpha, beta)
        for row in range(out.shape[0]):
            self.odds.draw(out[row], self.rng)


@pytest.mark.parametrize("shapes", [(1.0, 1.0), (1.0, 40.0), (2.5, 1.2), (30.0, 9000.0), (1e8, 1e8)])
@pytest.mark.parametrize("kind", [pa.Random, BufferedRandom])
def test_beta_draws_made_together_follow_their_law_and_are_independent(kind, shapes):
    out = np.zeros((200_000, 11))
    Memory(BetaDraws(11, kind())).method("fill", out, 0.0, 0.0)(out, *shapes)
    quantiles = stats.beta(*shapes).cdf(out / (1 + out))
    edges = np.array([0, 1e-4, 1e-3, *np.linspace(0.02, 0.98, 49), 0.999, 0.9999, 1])
    assert stats.chisquare(np.histogram(quantiles, edges)[0], np.diff(edges) * out.size).pvalue > 0.001
    assert np.abs(np.corrcoef(quantiles.T) - np.eye(11)).max() < 0.01


@pytest.mark.parametrize("shape", [1, 2, 50])
def test_a_gamma_candidate_is_never_sure_where_the_exact_test_would_refuse_it(shape):
    d, c = gamma_constants(shape)
    for x in np.linspace(-0.999 / c, 9, 2000):
        v = (1 + c * x) ** 3
        assert not propose_gamma(d, c, x, -np.expm1(x * x / 2 + d * (1 - v + np.log(v))) - 1e-12)[1]


def test_the_normal_tails_have_the_right_weight():
    sample = np.abs(draws(1, size=20_000_000))
    edges = np.array([0, 0.05, 1, 2, 3, 3.5, 4.0388, 4.3, 4.6, np.inf])
    expected = 2 * np.diff(stats.norm.cdf(edges)) * sample.size
    assert stats.chisquare(np.histogram(sample, edges)[0], expected).pvalue > 0.001


def test_log_odds_tell_apart_draws_that_round_to_0_or_1():
    sample = draws(4, 0.001, 0.002)
    assert np.unique(sample).size == sample.size
    assert np.mean(sample < 0) == pytest.approx(special.betainc(0.001, 0.002, 0.5), abs=0.004)


def test_whole_numbers_are_even():
    assert stats.chisquare(np.bincount(draws(5).astype(int), minlength=7)).pvalue > 0.001


@pytest.mark.parametrize("seed", [-1, 1.5, "1", True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(pa.InputError, match="seed"):
        pa.Bandit(2, seed=seed)
