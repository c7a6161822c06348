import gzip
import json

import numpy as np
import pytest

import polyarm as pa
from polyarm.tables.formats.vowpal import fields
from polyarm.tables.reader import read_table


@pytest.fixture
def save(tmp_path):
    def write(text):
        if not isinstance(text, str):
            text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in text)
        (tmp_path / "log.txt").write_bytes(text.encode())
        return tmp_path / "log.txt"

    return write


def rows(path):
    table = read_table(path)
    found = table.features(table.columns).to_dicts()
    for row in found:
        row["eligible"] = row["eligible"] and json.loads(row["eligible"])
    return [{name.removeprefix("context."): cell for name, cell in row.items() if cell is not None} for row in found]


def event(**changes):
    actions = [{"_tag": "boot", "item": {"price": 95}}, {"_tag": "cap", "item": {"price": 12}}]
    label = {"_label_cost": -1, "_label_probability": 0.8, "_label_Action": 2, "_labelIndex": 1}
    found = label | {"a": [2, 1], "c": {"user": {"age": 30}, "_multi": actions}, "p": [0.8, 0.2]} | changes
    return {key: value for key, value in found.items() if value is not None}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_a_line_is_a_decision_and_its_cost_a_reward(save, end):
    lines = ["2:1.5:0.4 'first |user:2 age:15 new city=Oslo | :1 :2", "| no label", "1:0:1 3 4 tag|user city:Rome a b"]
    path = save(end.join(lines))
    assert rows(path) == [
        {"arm": 2, "reward": -1.5, "propensity": 0.4, "user.age": 30, "user": ["new"], "user.city": "Oslo"}
        | {"numbers": [1, 2]},
        {"arm": 1, "reward": 0, "propensity": 1, "eligible": [1, 3, 4], "user.city": "Rome", "user": ["a", "b"]},
    ]
    assert "Records with no cost were left out: 1." in read_table(path).notes
    assert read_table(path).where(1).endswith(f" {1 + 2 * end.count(chr(10))}")


@pytest.mark.parametrize("shared", ["shared |u x\n", ""])
def test_an_action_is_known_by_its_features_and_not_by_its_line(save, shared):
    text = f"{shared}0:-1:0.5 |a news big\n|a sport\n\n{shared}|a sport\n0:0:0.5 |a big news\n"
    first, second = rows(save(text))
    assert first["arm"] == second["arm"] == "a.big a.news"
    assert first["eligible"] == {"a.big a.news": {"a": ["news", "big"]}, "a.sport": {"a": ["sport"]}}
    assert first.get("u") == (["x"] if shared else None)


@pytest.mark.parametrize(
    ("actions", "names"),
    [
        (["0:1:0.5 'p | x", "q| y"], ["p", "q"]),
        (["0:1:0.5 | id=p x:1", "| id=q x:2"], ["p", "q"]),
        (["0:1:0.5 'event | x", "| y"], ["x", "y"]),
        (["0:1:0.5 'event | x", "'event | y"], ["x", "y"]),
        (["0:1:0.5 | x", "| x"], ["x", "x #2"]),
    ],
)
def test_a_tag_or_an_id_names_an_action_only_if_it_tells_them_apart(save, actions, names):
    assert list(rows(save(["shared | s", *actions]))[0]["eligible"]) == names


def test_dsjson_has_its_features_by_namespace(save):
    context = {
        "_ignored": 1,
        "User": [{"city": "New York", "member": True, "new": False}, {"Geo": {"lat": 40.5}}],
        "photo": [0.5, 1],
        "_text": "two words",
        "_multi": [{"i": {"constant": 1, "id": name}, "j": [{"kind": name[0]}]} for name in ("boot", "cap")],
    }
    assert rows(save([event(c=context)])) == [
        {"arm": "cap", "reward": 1, "propensity": 0.8}
        | {"eligible": {name: {"i.constant": 1, "i.id": name, "j.kind": name[0]} for name in ("boot", "cap")}}
        | {"User.city": "New York", "User": ["member"], "Geo.lat": 40.5, "photo": [0.5, 1], "tags": ["two", "words"]}
    ]


def test_dsjsons_label_may_be_given_in_any_of_its_ways(save):
    ways = [event(_label_Action=1), event(_labelIndex=None), event(_labelIndex=None, _label_Action=None)]
    found = rows(save([*ways, event(_label_probability=None)]))
    assert [(row["arm"], row["propensity"]) for row in found] == [("cap", 0.8)] * 4


def test_dsjsons_other_lines_are_left_out_with_a_note(save):
    dangling = {"RewardValue": 1.0, "EventId": "x"}
    table = read_table(save([[{"Offset": 1}], dangling, event(), event(_skipLearn=True), event(pdrop=0.5)]))
    assert len(table) == 2
    assert table.notes[1:3] == (
        "Records with a reward but no decision were left out: 1.",
        "Records marked as not to be learned from were left out: 1.",
    )
    assert "dropped more events" in table.notes[3]


def test_any_count_of_features_fits_a_bandit(save):
    dense = " ".join(f"e{place}:{place}" for place in range(100))
    lines = [f"1:0:1 |n{row % 300} w{row} k{row}=v x{row}:2 |e {dense} | g=a g=b" for row in range(3000)]
    table = read_table(save(lines))
    assert len(table.columns) <= 4 + fields.MOST_NAMED + 2 * fields.MOST_NAMESPACES + 1
    last = table.features(table.columns).row(-1, named=True)
    assert (last["context.e"], last["context.g"]) == (list(range(100)), ["a", "b"])
    assert last["context.other"] == ["n299.w2999", "n299.k2999=v", "n299.x2999"]
    assert "rarer ones" in table.notes[-1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1:2 | a"], "line 1: the label is '1:2'"),
        (["1:1:0.5 | a", "1:x:0.5 | a"], "line 2: the cost is 'x'"),
        (["1:1:0.5 | a", "1:1:0 | a"], "line 2: the probability is 0"),
        (["1:1:0.5 | a", "1:1:0.5 | a:nan"], "line 2: the feature 'a' is 'nan'"),
        (["1:1:0.5 | a", "", "1:1"], "line 3: '1:1' has no"),
        (["1:1:0.5 2:0:0.5 | a"], "line 1: .* several costs"),
        (["shared | s", "0:1:0.5 | a", "0:1:0.5 | b"], "line 3: a second action has a cost"),
        (["shared | s", "0:1:0.5 | a", "shared | s", "| b"], "line 3: a shared line follows"),
        (["shared | s", "0:1:0.5 | a", "", "shared | s"], "line 4: a shared line has no actions"),
        (["ccb shared | s", "ccb action | a"], "line 1: .* several slots"),
        ([event(), json.dumps(event())[:50]], "line 2: .* is not one whole JSON object"),
        ([event(), event(_labelIndex=2)], "line 2: the label is for action 3"),
        ([event(), event(_label_probability=2)], "line 2: the probability is 2"),
        ([event(), event(_label_cost="high")], "line 2: '_label_cost' is 'high'"),
        ([event(), event(c={"_multi": [1, 2]})], "line 2: an action in '_multi' is 1"),
        ([event(), event(c={})], "line 2: some decisions list their actions"),
        ([event(_outcomes=[])], "line 1: .* several slots"),
        ([event(_skipLearn=True)], "has no decision with a cost"),
    ],
)
def test_a_bad_line_is_refused_with_its_file_number_and_cause(save, lines, message):
    with pytest.raises(pa.InputError, match=f"log.txt,? {message}"):
        read_table(save(lines))


@pytest.mark.parametrize("header", ["time|arm", "shared|arm", "time | arm"])
def test_a_table_with_bars_is_not_taken_for_a_log(save, header):
    assert not read_table(save(f"{header}\n12:30:00|a\n12:31:00|b\n")).decisions


@pytest.mark.parametrize("form", ["cb", "adf", "dsjson"])
def test_a_zipped_log_is_evaluated_with_no_names(form, tmp_path):
    """The topic that the user likes costs -1, and the other nothing."""
    random, lines = np.random.default_rng(0), []
    for likes, chosen, first in random.integers(2, size=(600, 3)).tolist():
        cost, order = -(likes == chosen), [first, 1 - first]
        if form == "cb":
            lines.append(f"{chosen + 1}:{cost}:0.5 | likes={likes}")
        elif form == "adf":
            actions = [f"0:{cost}:0.5 " * (topic == chosen) + f"| topic={topic}" for topic in order]
            lines += [f"shared | likes={likes}", *actions, ""]
        else:
            context = {"likes": str(likes), "_multi": [{"topic": str(topic)} for topic in order]}
            label = {"_label_cost": cost, "_label_probability": 0.5, "_labelIndex": order.index(chosen)}
            lines.append(json.dumps(label | {"c": context}))
    (tmp_path / "log.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    report = pa.evaluate(tmp_path / "log.gz", seed=0)
    assert report.ranking()["value"][1] == pytest.approx(1, abs=0.02)
    offer = None if form == "cb" else {f"topic={topic}": {"topic": topic} for topic in "01"}
    assert report.best.greedy().choose({"likes": "1"}, offer) == (2 if form == "cb" else "topic=1")
