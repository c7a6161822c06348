"""The conformance suite, over every exported rule and every model that it accepts."""

import contextlib
import dataclasses
import inspect

import pytest

import polyarm as pa

# Those that cannot be built with no arguments.
EXAMPLES = {
    "Always": "Always('b')",
    "Split": "Split({'old': 0.7, 'new': 0.3})",
    "Blend": "Blend(Normal(), Linear())",
    "Regressor": "Regressor(Ridge(), budget=200)",
}
INNER = {
    pa.Rechecking: ["Thompson()", "SoftUCB(Levelled(Linear()))"],
    pa.Screened: ["Restarting(Thompson())", "Restarting(Gradient())"],
}


def exported(kind):
    classes = (getattr(pa, name) for name in pa.__all__ if name[0].isupper())
    return [cls for cls in classes if inspect.isclass(cls) and issubclass(cls, kind) and cls.__name__ in cls.named]


def policies():
    models = [
        pa.parse_policy(f"Greedy({EXAMPLES.get(cls.__name__, cls.__name__)})").model for cls in exported(pa.Model)
    ]
    for cls in exported(pa.Policy):
        fields = {field.name for field in dataclasses.fields(cls)}
        if "policy" in fields:
            yield from (cls(pa.parse_policy(inner)) for inner in INNER.get(cls, ["Thompson()", "Gradient()"]))
        elif "model" in fields:
            for model in models:
                with contextlib.suppress(pa.InputError):
                    yield cls(model=model)
        else:
            yield pa.parse_policy(EXAMPLES.get(cls.__name__, cls.__name__))


VARIANTS = [
    "UCB(c=1)",
    "UCB(c=1, model=Linear(ridge=1, discount=0.99))",
    "EpsilonGreedy(InverseDecay(1, 0.5), Average(0.1, 5))",
    "Softmax(LinearDecay(1, 0.1, 100), Average(InverseDecay(1, 0.7)))",
    "Gradient(0.1, baseline=False)",
    "Thompson(Beta(0.5, 0.5, discount=0.99))",
    "Thompson(Normal(0, 1, 1, window=200))",
    "Thompson(Linear(window=200))",
    "Floor(PerContext(Auto))",
]


@pytest.mark.parametrize("policy", [*policies(), *map(pa.parse_policy, VARIANTS)], ids=repr)
def test_it_conforms(policy):
    assert pa.check_policy(policy) is None


def test_no_pair_is_refused_without_reason():
    found = {(type(policy), type(policy.estimator)) for policy in policies()}
    assert {model for rule, model in found if rule is pa.UCB} == set(exported(pa.Model))
    assert {model for rule, model in found if rule is pa.Thompson} == set(exported(pa.Model)) - {pa.Average}
