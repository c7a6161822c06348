"""Any text is refused, or gives a policy that reads back from its own text."""

import dataclasses

from fuzz import driver

with driver.instrumented():
    from polyarm.core.errors import PolyarmError
    from polyarm.core.spec import Spec
    from polyarm.policies.registry import parse_policy

    parse_policy("Auto")

SEEDS = [
    b"Floor(PerContext(Gradient(0.1, baseline=False)), explore=0.2)",
    b"EpsilonGreedy(LinearDecay(1, 0.1, 99), Average(InverseDecay(1, power=0.5), initial_value=-5))",
    b"Thompson(model=Beta(alpha=[1, 2.5], beta={'a': 3}, window=10))",
    b"Softmax(ExponentialDecay(1, 0.99), pa.Normal(0, (1, 2), None, discount=0.9))",
    b"Fenced(Restarting(AdaptiveUCB(Blend(Linear(1), Kernel(budget=8), prior=0.75))))",
    b"Greedy(Regressor(MLPRegressor(hidden_layer_sizes=(4, 2)), budget=50))",
    b"SquareCB(model=Regressor(Ridge(alpha=1, solver='svd')))",
    b"UCB(1, Neural(hidden=4))",
    b"Always('a')",
]
FIELDS = sorted({field.name for spec in Spec.named.values() for field in dataclasses.fields(spec)})
VALUES = [
    "None",
    "True",
    "''",
    "'\\ud800'",
    "'\\d'",
    "[]",
    "{}",
    "[[1]]",
    "{1: 2}",
    "b'a'",
    "1j",
    "*",
    "**",
    "self",
    "cls",
]


def check(data):
    try:
        policy = parse_policy(data.decode(errors="surrogateescape"))
    except PolyarmError as error:
        message = str(error).encode()
        assert len(message) < 2_000, message
    else:
        assert {parse_policy(repr(policy))} == {policy}


if __name__ == "__main__":
    driver.run(check, SEEDS, [*Spec.named, *FIELDS, *VALUES])
