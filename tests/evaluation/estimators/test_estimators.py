import numpy as np
import pytest
from scipy import stats

from polyarm.evaluation.estimators.estimate import Baseline, estimate, groups_of
from polyarm.evaluation.estimators.sums import MOST_GROUPS
from polyarm.evaluation.report.verdicts import judge


def estimated(
    estimator, arm, reward, propensity, probabilities, predictions=None, unit=None, adaptive=False, learned=True
):
    arm, reward = np.asarray(arm), np.asarray(reward, float)
    probabilities = np.asarray(probabilities, float)
    group = groups_of(len(arm), unit)
    baseline = Baseline(reward, group, adaptive)
    sums = baseline.sums_factory(estimator)()
    probabilities = np.broadcast_to(probabilities, (len(arm), probabilities.shape[-1]))
    sums.add_choices(group, arm, reward, np.broadcast_to(propensity, len(arm)), probabilities, predictions)
    return estimate(sums, baseline, estimator, learned), baseline


WORKED = ([0, 1, 0, 1], [1, 0, 0, 1], [0.5, 0.5, 0.25, 0.75], [1, 0])


@pytest.mark.parametrize(("estimator", "value"), [("ips", 0.5), ("snips", 1 / 3)])
def test_the_log_worked_by_hand(estimator, value):
    found, _ = estimated(estimator, *WORKED)
    assert found.value.value == pytest.approx(value)
    assert found.lift.value == pytest.approx(value - 0.5)
    assert found.effective_rows == pytest.approx(36 / 20)
    assert found.largest_weight == 4


def test_the_model_based_estimators_worked_by_hand():
    predictions = np.array([[0.5, 0.1], [0.4, 0.1], [0.2, 0.1], [0.1, 0.1]])
    assert estimated("dm", *WORKED, predictions)[0].value.value == pytest.approx(0.3)
    # 0.3 + (2 × 0.5 + 4 × −0.2) / 6
    assert estimated("dr", *WORKED, predictions)[0].value.value == pytest.approx(0.3 + 0.2 / 6)
    # For a fixed candidate the correction, 0.2 with variance 1 + 0.64, is damped.
    damped = estimated("dr", *WORKED, predictions, learned=False)[0].value.value
    assert damped == pytest.approx(0.3 + 0.2 * (0.04 + 1.64) / (0.04 + 2 * 1.64) / 6)


def test_a_long_ordinary_log_gets_the_textbook_interval():
    random = np.random.default_rng(0)
    arm, reward = random.integers(2, size=10 * MOST_GROUPS), random.normal(size=10 * MOST_GROUPS)
    found, _ = estimated("ips", arm, reward, 0.5, [1, 0])
    for quantity, scores in ((found.value, 2 * (arm == 0) * reward), (found.lift, (1 - 2 * arm) * reward)):
        low, high = quantity.interval()
        assert quantity.value == pytest.approx(scores.mean())
        assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(scores), rel=0.03)


@pytest.mark.parametrize("clicks", [0, 1, 5, 20])
def test_the_upper_bound_on_rare_clicks_is_the_exact_one(clicks):
    arm = np.arange(8000) % 2
    found, _ = estimated("snips", arm, np.arange(8000) < 2 * clicks, 0.5, [1, 0])
    exact = stats.binomtest(clicks, 4000).proportion_ci()
    low, high = found.value.interval()
    assert high == pytest.approx(exact.high, rel=0.01)
    assert 0 <= low <= 1.1 * exact.low + 1e-12


def test_a_few_equal_ratings_do_not_look_exact():
    arm = (np.arange(1000) >= 5).astype(int)
    reward = np.where(arm == 0, 5, np.arange(1000) % 5 + 1)
    found, baseline = estimated("snips", arm, reward, np.where(arm == 0, 0.005, 0.995), [1, 0])
    assert found.value.interval()[0] < 3.5
    assert "effective rows come to 5," in judge(found, baseline, 1).reason


def test_a_large_offset_moves_the_interval_and_keeps_its_width():
    random = np.random.default_rng(1)
    arm, reward = random.integers(2, size=2000), random.lognormal(size=2000)
    near = estimated("snips", arm, reward, 0.5, [1, 0])[0].value.interval()
    far = estimated("snips", arm, reward + 1e9, 0.5, [1, 0])[0].value.interval()
    assert np.subtract(far, 1e9) == pytest.approx(near, abs=1e-4)


def test_repeating_each_users_row_adds_no_certainty():
    random = np.random.default_rng(2)
    arm, reward = random.integers(2, size=500), random.normal(size=500)
    unit = np.repeat(np.arange(500), 20)
    once = estimated("snips", arm, reward, 0.5, [1, 0])[0].lift.interval()
    repeated = estimated("snips", arm[unit], reward[unit], 0.5, [1, 0], unit=unit)[0].lift.interval()
    assert np.ptp(repeated) == pytest.approx(np.ptp(once), rel=0.05)


def test_shrinkage_caps_a_freak_weight_and_leaves_even_weights_alone():
    random = np.random.default_rng(3)
    arm, reward = random.integers(2, size=2000), random.normal(size=2000)
    even, _ = estimated("dr", arm, reward, 0.5, [1, 0], np.zeros((2000, 2)))
    assert even.cap is None
    assert even.value.value == pytest.approx(reward[arm == 0].mean())

    arm[0], reward[0] = 0, 3
    propensity = np.r_[0.001, np.full(1999, 0.5)]
    freak, _ = estimated("dr", arm, reward, propensity, [1, 0], np.zeros((2000, 2)))
    assert freak.cap == 4
    assert abs(freak.value.value) < 0.1
    assert freak.value.interval()[1] > freak.value.centre > 0.9


def test_shrinkage_keeps_heavy_weights_that_show_the_model_wrong():
    arm = (np.arange(10_000) % 50 > 0).astype(int)
    arm[5000:] = np.arange(5000) % 2
    propensity = np.r_[np.where(arm[:5000] == 0, 0.02, 0.98), np.full(5000, 0.5)]
    found, _ = estimated("dr", arm, np.arange(10_000) < 5000, propensity, [1, 0], np.zeros((10_000, 2)))
    assert found.value.value == pytest.approx(0.5)


def test_the_direct_method_never_claims_its_models_certainty():
    arm = np.arange(2000) % 2
    found, baseline = estimated("dm", arm, np.arange(2000) % 8 < 2, 0.5, [1, 0], np.full((2000, 2), 0.9))
    low, high = found.value.interval()
    assert low < 0.25 < found.value.value <= high
    assert judge(found, baseline, 1).word == "cannot tell"


def test_rows_where_an_arm_was_out_of_reach_widen_the_interval_to_what_they_could_hide():
    arm = np.r_[np.arange(2000) % 2, np.ones(2000, int)]
    propensity = np.r_[np.full(2000, 0.5), np.ones(2000)]
    found, baseline = estimated("snips", arm, arm == 0, propensity, [1, 0])
    assert found.unsupported == pytest.approx(0.5)
    assert found.value.interval()[0] <= 0.5
    assert "50% of its choices" in judge(found, baseline, 1).reason


def a_lift_of(hundredths, rows=8000, adaptive=False):
    arm = np.arange(rows) % 2
    reward = np.where(np.arange(rows) % 4 < 2, 1.5, -0.5) + (1 - 2 * arm) * hundredths / 100
    return estimated("snips", arm, reward, 0.5, [1, 0], adaptive=adaptive)


def test_verdicts_allow_for_the_number_of_candidates():
    found, baseline = a_lift_of(2.5)
    assert judge(found, baseline, 1).word == "better"
    assert "luck among 20 candidates" in judge(found, baseline, 20).reason
    assert judge(*a_lift_of(-4), 20).word == "worse"


def test_an_adaptive_log_needs_more_evidence():
    assert judge(*a_lift_of(3), 1).word == "better"
    assert judge(*a_lift_of(3, adaptive=True), 1).word == "cannot tell"
    assert judge(*a_lift_of(4, adaptive=True), 1).word == "better"


def test_the_advice_on_more_rows_is_the_usual_power_calculation():
    # A lift of 0.01 in noise of sd 1 needs (1.96 + 0.84)² / 0.01² = 78,400 rows.
    assert judge(*a_lift_of(1), 1).more_rows == pytest.approx(78_400 - 8000, rel=0.03)
