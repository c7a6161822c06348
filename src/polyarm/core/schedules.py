"""Numbers that change with a count n, from 1: step sizes, ε and temperatures."""

from polyarm.core.spec import Spec, is_number
from polyarm.core.state import State


class Schedule(Spec, State, abstract=True):
    """A schedule keeps nothing but its parameters, so it is its own compiled state."""

    def at(self, n: float) -> float:
        raise NotImplementedError

    @property
    def converges(self) -> bool:
        """Does it meet both Robbins-Monro conditions, Σα = ∞ and Σα² < ∞ (equation 2.7)?"""
        return False


class Constant(Schedule, abstract=True):
    value: float

    def at(self, n: float) -> float:
        return self.value


class InverseDecay(Schedule):
    """start / nᵖ.

    >>> InverseDecay(1).at(4), InverseDecay(1).converges, InverseDecay(1, power=0.5).converges
    (0.25, True, False)
    """

    start: float
    power: float = 1

    def check(self) -> None:
        self.check_number("start", above=0)
        self.check_number("power", least=0)

    def at(self, n: float) -> float:
        return self.start / (n if self.power == 1 else float(n) ** self.power)

    @property
    def converges(self) -> bool:
        return 0.5 < self.power <= 1


class ExponentialDecay(Schedule):
    """start · rateⁿ⁻¹."""

    start: float
    rate: float

    def check(self) -> None:
        self.check_number("start", above=0)
        self.check_number("rate", above=0, most=1)

    def at(self, n: float) -> float:
        return float(self.start * self.rate ** (n - 1.0))


class LinearDecay(Schedule):
    """A straight line from `start` at n = 1 to `end` at n = `steps`, and `end` from then on."""

    start: float
    end: float
    steps: int

    def check(self) -> None:
        self.check_number("start", above=0)
        self.check_number("end", least=0, most=self.start)
        self.check_number("steps", least=2, whole=True)

    def at(self, n: float) -> float:
        return self.end + (self.start - self.end) * max(self.steps - n, 0) / (self.steps - 1)


def as_schedule(value: float | Schedule) -> Schedule:
    return value if isinstance(value, Schedule) else Constant(float(value))


def check_schedule(spec: Spec, name: str, zero: bool = False, most: float | None = None) -> None:
    """Refuse the parameter unless it is a positive number, or a schedule, that never passes `most`."""
    value = getattr(spec, name)
    peak = value.at(1) if isinstance(value, Schedule) else value  # A schedule never rises.
    if not is_number(peak, above=None if zero else 0, least=0, most=most):
        limits = ("at least 0" if zero else "above 0") + ("" if most is None else f" and at most {most}")
        raise spec.refuse(name, f"a number {limits}, or a schedule of such numbers")
