import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import polyarm as pa


@pytest.mark.parametrize(
    "text",
    [
        "UCB(c=2)",
        "Auto()",
        "Always('it\\'s \"b\"')",
        "EpsilonGreedy(epsilon=InverseDecay(1, power=0.5), model=Average(initial_value=-5))",
        "Thompson(model=Beta(alpha=[1, 2.5], beta={'a': 3}, window=10))",
        "Floor(PerContext(Gradient(baseline=False)), explore=0.2)",
        "Greedy(model=Regressor(MLPRegressor(hidden_layer_sizes=(4, 2)), budget=50))",
    ],
)
def test_text_and_policy_are_the_same_thing(text):
    policy = pa.parse_policy(text)
    assert repr(policy) == text
    assert {policy} == {pa.parse_policy(repr(policy))}


def test_a_policy_is_frozen_and_keeps_no_link_to_its_arguments():
    priors = np.array([1.0, 2.0])
    policy = pa.Thompson(pa.Beta(alpha=priors, beta=np.int64(2)))
    priors[0] = 9
    assert repr(policy) == "Thompson(model=Beta(alpha=[1.0, 2.0], beta=2))"
    with pytest.raises(AttributeError):
        policy.model = pa.Beta()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ucb", "Did you mean UCB"),
        ("UCB(k=2)", "It takes: c, model"),
        ("UCB(c=2", "never closed"),
        ("UCB(c=1, c=2)", "twice"),
        ("Always(red)", "quotes"),
        ("Beta()", "names no policy"),
        ("open('file', 'w')", "Unknown name 'open'"),
        ("UCB(c=(lambda: 1)())", "not a number"),
        ("UCB(c=2**8)", "not a number"),
        ("UCB(**{'c': 1})", "It takes"),
        ("Always(CountArms('file.csv'))", "Unknown name 'CountArms'"),
        ("Floor(" * 20 + "Auto" + ")" * 20, "nested"),
        ("(" * 100_000, "Cannot read"),
        ("-" * 100_000 + "1", "Cannot read"),
        ("1" * 1_000_001, "limit"),
        ("Always(1e999)", "finite"),
        ("UCB(c=0x" + "f" * 5000 + ")", "finite"),
        ("Greedy(Regressor(MLPRegressor(hidden_layer_sizes=(1e999,))))", "finite"),
        ("f'" + "{1}" * 300_000 + "'", "300,000 braces"),
        ("UCB([" + "Ridge," * 20_000 + "])", "20,001 names"),
        ("Always({[1]: 2})", "key"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.parse_policy(text)


@pytest.mark.parametrize(
    "text",
    [
        "EpsilonGreedy(1.5)",
        "EpsilonGreedy(InverseDecay(2))",
        "EpsilonGreedy(True)",
        "Softmax(-1)",
        "Softmax(0)",
        "Gradient(0)",
        "Greedy(Average(step_size=0))",
        "Greedy(Average(step_size=1.1))",
        "Greedy(Linear(ridge=0))",
        "Greedy(Beta(discount=0.5, window=3))",
        "Greedy(Normal(sd=[1, 0]))",
        "Greedy(Beta(window=2.5))",
        "UCB('2')",
        "UCB(Linear())",
        "Thompson(Average())",
        "KLUCB(model=Linear())",
        "Floor(0.1)",
        "PerContext(Floor(PerContext(Auto)))",
        "Greedy(Regressor(Ridge(alpha=-1)))",
    ],
)
def test_a_policy_that_cannot_work_is_refused_when_built(text):
    with pytest.raises(pa.InputError):
        pa.parse_policy(text)


LEAVES = st.sampled_from(["0", "1", "-1", "0.5", "1e300", "None", "True", "'a'", "[]", "{}", "[1, 2]", "{0: 1}"])
NAMES = st.sampled_from([name for name in pa.__all__ if name[0].isupper()])
KEYWORDS = st.sampled_from(["", "", "model=", "policy=", "window=", "alpha=", "step_size="])
CALLS = st.recursive(
    LEAVES | NAMES,
    lambda inner: st.builds(
        lambda name, parts: f"{name}({', '.join(map(''.join, parts))})",
        NAMES,
        st.lists(st.tuples(KEYWORDS, inner), max_size=3),
    ),
    max_leaves=5,
)


@settings(max_examples=1500)
@given(CALLS | st.text(max_size=30))
@example("\0")
@example("Always('\ud800')")
def test_any_text_gives_a_policy_that_reads_back_or_a_clear_error(text):
    try:
        policy = pa.parse_policy(text)
    except pa.InputError:
        return
    assert pa.parse_policy(repr(policy)) == policy
