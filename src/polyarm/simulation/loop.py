"""The compiled loop in which learners meet their worlds."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.state import Copies, State, overwrite
from polyarm.simulation.final_pick import final_pick
from polyarm.simulation.plan import Plan
from polyarm.simulation.recorder import NoRecorder, Recorder
from polyarm.simulation.run import Run
from polyarm.simulation.run_totals import COARSE_MARK, FINE_MARK, WRONG_PICK, RunTotals


class Loop(State):
    """Takes several runs forward in turn. A step must wait for the one before, but not for another run's.

    A curve has a row for each bin of the first size, and then for each of the second: a band about a mean over
    many steps cannot be worked out from the bands of the single steps.
    """

    def __init__(
        self, run: Run, lanes: int, plan: Plan, reward_range: tuple[float, float], blocks: list[range]
    ) -> None:
        self.runs = Copies(run, lanes + 1)  # The last stays as it is, for each new run to start from.
        self.run_totals = RunTotals()
        self.lowest, self.highest = map(float, reward_range)
        self.arms = np.arange(run.world.means.size)
        self.moves = run.world.moves
        self.lanes, self.steps, self.unscored, self.seed = lanes, plan.steps, plan.steps - plan.scored, plan.seed
        self.bin_size, self.coarse_size = plan.bin_sizes
        self.bad_reward = 0.0
        # A pick for a context is judged before the last step, whose reward would give the answer away.
        self.pick, self.picks_after = final_pick(run), plan.steps - 1 if run.world.x.size else plan.steps
        self.recorder = Recorder(plan, blocks) if plan.recorded else NoRecorder()

    def advance(self, done: int, budget: int, totals: Floats, curve: Floats, first: int) -> int:
        """Go on for `budget` turns, from `done` turns into the runs from number `first`. -1 means a `bad_reward`."""
        end = min(done + budget, -(-totals.shape[0] // self.lanes) * self.steps)
        while done < end:
            row, step = done // self.steps * self.lanes, done % self.steps
            lanes = min(self.lanes, totals.shape[0] - row)
            if step == 0:
                self._begin(lanes, first + row)
                self.recorder.begin(row)
            if step == self.picks_after:
                self._move_early(lanes)
                self._judge_picks(lanes, totals, row)
            coarse = step // self.coarse_size
            coarse_end = min((coarse + 1) * self.coarse_size, self.steps)
            stop = min(coarse_end, self.steps if step >= self.unscored else self.unscored, step + end - done)
            if step < self.picks_after:
                stop = min(stop, self.picks_after)
            if not self._play(lanes, step, stop, curve):
                return -1
            done += stop - step
            if stop == coarse_end:
                sums = curve[-(-self.steps // self.bin_size) + coarse]
                self.run_totals.close_bin(lanes, COARSE_MARK, 1.0 / (stop - coarse * self.coarse_size), sums)
            for lane in range(lanes if stop == self.unscored or stop == self.steps else 0):
                self.run_totals.add_totals(lane, 1.0 if stop == self.steps else -1.0, totals[row + lane])
            if stop == self.steps == self.picks_after:
                self._judge_picks(lanes, totals, row)
        return done

    def _begin(self, lanes: int, first: int) -> None:
        self.run_totals.clear()
        self.moves = self.runs[self.lanes].world.moves
        for lane in range(lanes):
            overwrite(self.runs, lane, self.lanes)
            self.runs[lane].begin(self.seed, first + lane)

    def _move_early(self, lanes: int) -> None:
        """Bring on the last step's context, which `_play` then leaves as it is."""
        for lane in range(lanes if self.moves else 0):
            self.runs[lane].move()
        self.moves = False

    @outlined
    def _judge_picks(self, lanes: int, totals: Floats, row: int) -> None:
        for lane in range(lanes):
            totals[row + lane, WRONG_PICK] = self.pick.wrong(self.runs[lane], self.arms)

    @outlined
    def _play(self, lanes: int, start: int, stop: int, curve: Floats) -> bool:
        index, run_totals = start // self.bin_size, self.run_totals
        bin_end = min((index + 1) * self.bin_size, self.steps)
        for step in range(start + 1, stop + 1):
            for lane in range(lanes if self.moves else 0):
                self.runs[lane].move()
            for lane in range(lanes):
                self.runs[lane].choose(self.arms)
            for lane in range(lanes):  # Two short loops overlap their turns better than one long one.
                arm = self.runs[lane].arm
                if not 0 <= arm < self.arms.size:
                    raise IndexError("The policy chose an arm that does not exist.")
                reward, regret = self.runs[lane].play(arm)
                if not self.lowest <= reward <= self.highest:
                    self.bad_reward = reward
                    return False
                run_totals.enter(lane, reward, regret)
                self.recorder.enter(lane, step, self.runs[lane], reward, regret)
                self.runs[lane].learn(arm, reward)
            if step == bin_end:
                run_totals.close_bin(lanes, FINE_MARK, 1.0 / (step - index * self.bin_size), curve[index])
                index, bin_end = index + 1, min(step + self.bin_size, self.steps)
        return True
