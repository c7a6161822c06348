import io
import signal
import threading

import numpy as np
import pytest
from scipy import stats

import polyarm as pa

POLICIES = [pa.EpsilonGreedy(0.1), pa.UCB(c=2), pa.Gradient()]


def test_a_seed_fixes_the_result_whatever_the_threads_or_other_policies():
    one, many = (pa.simulate(POLICIES, pa.GaussianArms(5), 300, 101, seed=3, threads=n) for n in (1, 5))
    assert one.summary().equals(many.summary())
    assert one.curves().equals(many.curves())
    assert pa.simulate(POLICIES[1], pa.GaussianArms(5), 300, 101, seed=3).summary().row(0) == one.summary().row(1)
    assert (pa.simulate(POLICIES, pa.GaussianArms(5), 300, 7, seed=3).each_run() == one.each_run()[:, :7]).all()


def test_no_seed_gives_fresh_runs():
    first, second = (pa.simulate(pa.Uniform(), pa.GaussianArms(5), 10, 3).each_run() for _ in range(2))
    assert np.unique([first, second]).size == 6


def test_policies_meet_the_same_problems_and_luck():
    result = pa.simulate([pa.Always(0), pa.Uniform()], pa.GaussianArms(5, drift=0.1), 50, 20, seed=0)
    first, second = result.each_run("reward") * 50 + result.each_run("regret")
    assert first == pytest.approx(second)


def test_the_summary_and_curves_agree_with_the_runs():
    result = pa.simulate({"even": "Uniform"}, pa.BernoulliArms([0.2, 0.7]), 100, 30, seed=0)
    row, regrets, curves = result.summary().row(0, named=True), result.each_run()[0], result.curves()
    assert list(row) == ["policy", "reward", "regret", "regret_low", "regret_high", "optimal", "wrong_pick"]
    assert (row["regret_low"], row["regret_high"]) == pytest.approx(stats.ttest_1samp(regrets, 0).confidence_interval())
    assert row["regret"] == pytest.approx(100 * 0.5 * (1 - row["optimal"]))
    assert curves.columns == ["policy", "step", "reward", "regret", "optimal"]
    assert curves["step"].to_list() == list(range(1, 101))
    assert (curves["reward"].mean(), curves["regret"][-1]) == pytest.approx((row["reward"], row["regret"]))
    assert result.curve("regret")[1][0, -1] == pytest.approx(row["regret_high"] - row["regret"])


def test_a_coarse_bins_band_is_that_of_the_runs_means_over_it():
    result = pa.simulate(pa.Greedy(), pa.BernoulliArms(3), 100, 30, seed=0, last=20)
    assert result.curve_steps(coarse=True).tolist() == [40, 80, 100]
    for measure in "reward", "optimal":
        last = [part[0, -1] for part in result.curve(measure, coarse=True)]
        assert last == pytest.approx([part[0] for part in result.estimate(measure)])


def test_one_run_has_no_interval():
    assert pa.simulate(pa.Uniform(), pa.GaussianArms(2), 5, 1).summary()["regret_low"].to_list() == [None]


def test_long_runs_are_binned():
    curves = pa.simulate(pa.Always(0), pa.GaussianArms([1, 3], sd=0), 25_001, 3).curves()
    assert len(curves) == 8334
    assert curves["step"][-2:].to_list() == [24_999, 25_001]
    assert (curves["regret"] == 2 * curves["step"]).all()
    assert curves["reward"].to_list() == pytest.approx([1] * 8334)


def test_last_scores_the_end_alone():
    world = pa.Switching([pa.GaussianArms([0, 1], sd=0), pa.GaussianArms([5, 1], sd=0)], every=10)
    summary = pa.simulate(pa.Always(0), world, 20, 3, last=12).summary()
    assert summary.select("reward", "regret", "optimal").row(0) == pytest.approx((50 / 12, 2, 10 / 12))


def test_delayed_rewards_arrive_in_batches():
    optimal = pa.simulate(pa.Greedy(), pa.GaussianArms([-1, 1], sd=0), 30, 2000, seed=0, delay=10).curves()["optimal"]
    assert optimal[:10].to_list() == pytest.approx([0.5] * 10, abs=0.04)
    assert optimal[10:].to_list() == [1] * 20


def test_delayed_rewards_keep_their_own_contexts():
    result = pa.simulate(pa.Greedy(pa.Linear()), pa.LinearArms(2, 2, sd=0.1), 300, 10, seed=0, delay=100, last=100)
    assert result.summary()["optimal"][0] > 0.9


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policies": []}, "no policy"),
        ({"policies": pa.UCB}, r"UCB\(\)"),
        ({"policies": pa.Thompson(pa.Beta())}, "takes rewards from 0 to 1"),
        ({"environment": 10}, "GaussianArms"),
        ({"steps": 0}, "steps is 0"),
        ({"runs": 2.5}, "runs is 2.5"),
        ({"delay": -1}, "delay"),
        ({"last": 11}, "from 1 to 10"),
        ({"threads": 0}, "threads"),
        ({"executor": "cluster"}, "Dask client"),
    ],
)
def test_bad_arguments_are_refused(changes, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.simulate(**{"policies": pa.UCB(), "environment": pa.GaussianArms(2), "steps": 10} | changes)


def test_ctrl_c_stops_a_long_run_and_the_bar_shows_on_standard_error(capsys):
    pa.simulate(pa.Uniform(), pa.GaussianArms(2), 1, 1)
    threading.Timer(1.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTY_COMPATIBLE", "1")
        patch.setenv("TERM", "xterm")
        with pytest.raises(KeyboardInterrupt):
            pa.simulate(pa.Uniform(), pa.GaussianArms(2), 10**11, 4, progress=True)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("polyarm_")]
    out, err = capsys.readouterr()
    assert (out, "Simulating" in err) == ("", True)


def test_a_plot_shows_labels_as_typed():
    labels = ["$5 or $10", "_hidden", r"$\broken{$"]
    figure = pa.simulate(dict.fromkeys(labels, pa.Uniform()), pa.GaussianArms(2), 20, 5).plot()
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in figure.legends[0].get_texts()] == labels
    assert [(len(axes.lines), len(axes.collections)) for axes in figure.axes] == [(3, 3)] * 3


def test_a_sweep_finds_the_best_where_regret_is_unknown():
    world = pa.GymnasiumArms(pa.to_gymnasium("GaussianArms([0, 5])"), None)
    assert pa.sweep(pa.Always, arm=[0, 1], environment=world, steps=10, runs=2, seed=0).best == pa.Always(1)


def test_a_sweep_tries_every_combination():
    study = pa.sweep(
        pa.Gradient, step_size=np.array([0.1, 1]), baseline=[True, False], environment="GaussianArms(3)", runs=4, seed=0
    )
    assert study.summary().select("step_size", "baseline").rows() == [(0.1, True), (0.1, False), (1, True), (1, False)]
    alone = pa.simulate(pa.Gradient(1.0), pa.GaussianArms(3), runs=4, seed=0)
    assert study.summary()["regret"][2] == alone.summary()["regret"][0]
    assert len(study.plot().axes[0].lines) == 2
    with pytest.raises(pa.InputError, match="'d'"):
        pa.sweep(pa.UCB, d=[1], environment=pa.GaussianArms(3))
