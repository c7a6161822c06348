import json

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.core.errors import InputError
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.tables.export import to_csv
from tests.features.test_encoder import by_name, saved, taught


def marked(encoder, context):
    return {name: value for name, value in by_name(encoder, context).items() if value}


@pytest.mark.parametrize("form", [list, tuple, np.array, np.float32, pl.Series])
def test_a_vector_has_a_column_for_each_number(form):
    encoder = taught({"a": 1, "photo": [0, 0], "z": 2})
    assert by_name(encoder, {"a": 3, "photo": form([0.5, -2.0]), "z": 4}) == {
        "a": 3,
        "photo[0]": 0.5,
        "photo[1]": -2,
        "z": 4,
    }


def test_a_missing_vector_is_the_first_one_and_one_flag():
    first = np.array([1.0, 2.0])
    encoder = taught({"v": first}, {})
    first[:] = 9
    for missing in {}, {"v": None}, {"v": []}:
        assert by_name(encoder, missing) == {"v[0]": 1, "v[1]": 2, "v (missing)": 1}
    assert encoder.encode_many({"other": [1]}).tolist() == [[1, 2, 1]]


def test_a_late_vector_is_measured_from_its_first_value():
    encoder = taught({}, {"v": [1, 2]})
    assert by_name(encoder, {"v": [4, 4]}) == {"v[0]": 3, "v[1]": 2, "v (present)": 1}
    assert encoder.encode({}).tolist() == [0, 0, 0]


def test_a_sequence_may_hold_a_vector():
    encoder = taught([1, [2]])
    assert by_name(encoder, [3, [4]]) == {"x0": 3, "x1[0]": 4}
    with pytest.raises(InputError, match="has been of the kind vector"):
        encoder.encode(np.array([3.0, 4.0]))


@pytest.mark.parametrize("form", [list, pl.DataFrame])
@pytest.mark.parametrize("known", [[], [{"v": [0, 0]}]])
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ([1.0, 2.0, 3.0], "'v' has been a vector of 2 numbers, but this one has 3"),
        ([1.0, -1e200], r"'v' has -1e\+200 at index 1"),
        ([1.0, np.nan], "'v' has .*nan"),
        ([1.0, None], r"'v' (is|has) \[1.0, None\]"),
    ],
)
def test_a_bad_vector_is_refused_by_row(form, known, wrong, message):
    encoder = taught(*known)
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        encoder.learn_many(form([{"v": None}, {"v": [1.0, 2.0]}, {"v": wrong}]))
    assert encoder.to_json() == taught(*known).to_json()


def test_each_number_of_a_vector_counts_against_the_limit():
    encoder = taught({"a": 1, "v": np.ones(2047)})
    with pytest.raises(InputError, match="'b' would make 2,049 features, and the limit is 2,048"):
        encoder.learn({"b": 1})
    with pytest.raises(InputError, match="'v', a vector of 3,072 numbers, would make 3,072 features"):
        Encoder().learn_many({"v": np.ones((2, 3072))})


@pytest.mark.parametrize("form", [list, pl.DataFrame])
@pytest.mark.parametrize("join", [list, " ".join])
def test_too_many_tags_or_words_are_refused_by_row(form, join):
    with pytest.raises(InputError, match=r"row 1: Feature 't' has 5,000 .* limit is 4,096"):
        Encoder().learn_many(form([{"t": join(["a"])}, {"t": join([f"w{n}" for n in range(5000)])}]))


def test_each_tag_has_an_indicator_and_a_plain_string_is_one_tag():
    encoder = taught({"t": ["sale", "new in", "sale"]})
    assert encoder.names == ("t=new in", "t=sale")
    assert encoder.encode({"t": {"sale", "unseen"}}).tolist() == [0, 1]
    assert encoder.encode({"t": "new in"}).tolist() == [1, 0]
    assert encoder.learn_many({"t": ["new in", None, "old"]}).tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 1]]


def test_a_file_keeps_plain_cells_as_the_tags_they_were(tmp_path):
    encoder, path = taught({"t": ["7", "a"]}), tmp_path / "rows.csv"
    path.write_text('t,n\n7,1\n"[""a"",""7""]",1\n,1\n[],1\n')
    assert encoder.encode_many(path).tolist() == [[1, 0], [1, 1], [0, 0], [0, 0]]
    path.write_text('t,n\n"[1,2]",1\n')
    with pytest.raises(InputError, match="row 2: Feature 't' has been of the kind tags"):
        encoder.encode_many(path)


def test_text_of_several_words_is_a_category_and_its_words():
    encoder = taught({"q": "Red boots, red"}, {"q": "hat"})
    assert encoder.features == ("q",)
    assert marked(encoder, {"q": "Red boots, red"}) == {"q=Red boots, red": 1, "q (word boots)": 1, "q (word red)": 1}
    assert marked(encoder, {"q": "a RED hat"}) == {"q (word red)": 1}
    assert marked(encoder, {"q": "hat"}) == {"q=hat": 1}


def test_tags_and_words_take_few_columns():
    tags, text = Encoder(), Encoder()
    assert (tags.learn_many([{"t": [f"a{n}", f"b{n}"]} for n in range(500)]).sum(axis=1) == 2).all()
    assert (text.learn_many([{"t": f"a{n} b{n}"} for n in range(500)]).sum(axis=1) == 3).all()
    assert (tags.width, text.width) == (48 + 32, 2 * (48 + 32))


@pytest.mark.parametrize("value", ["c{}".format, lambda n: [f"c{n}"], lambda n: f"c{n // 2 * 2} c{n // 2 * 2 + 1}"])
def test_an_encoder_is_crowded_once_it_runs_out_of_columns(value):
    encoder = taught(*({"t": value(n)} for n in range(48)))
    encoder.encode({"t": value(48)})
    encoder.copy().learn({"t": value(48)})
    assert not encoder.crowded
    encoder.learn({"t": value(48)})
    assert encoder.crowded
    assert Encoder.from_json(encoder.to_json()).crowded


def test_text_that_is_hashed_for_its_length_neither_crowds_nor_hides_crowding():
    encoder = taught(*({"t": f"{n:0300}"} for n in range(400)), *({"t": f"c{n}"} for n in range(48)))
    assert (encoder.width, encoder.crowded) == (80, False)
    encoder.learn({"t": "one-more"})
    assert (encoder.width, encoder.crowded) == (80, True)
    assert Encoder.from_json(encoder.to_json()).crowded


def test_keys_are_never_crowded():
    assert not Keys().crowded


def random_rows(random, count):
    def terms():
        return [f"w{n}" for n in random.integers(150, size=random.integers(1, 5))]

    rows = [
        {
            "a": random.normal(size=3).tolist(),
            "b": terms(),
            "c": random.normal(),
            "d": " ".join(terms()),
            "e": [1.0 * n],
        }
        for n in range(count)
    ]
    # A file's reader skips a row that is wholly empty, so one name is always there.
    return [{name: value if random.random() < 0.6 else None for name, value in row.items()} | {"f": 1} for row in rows]


@pytest.mark.parametrize("seed", range(6))
def test_a_table_equals_its_rows_and_an_old_row_is_only_padded(seed, tmp_path):
    random = np.random.default_rng(seed)
    earlier, rows = random_rows(random, seed % 3), random_rows(random, 120)
    single = taught(*earlier)
    vectors = [single.learn(row) for row in rows]
    padded = [np.pad(vector, (0, single.width - len(vector))) for vector in vectors]
    assert np.array_equal(single.encode_many(rows), padded)
    assert np.array_equal(Encoder.from_json(single.to_json()).encode_many(rows), padded)
    frame = pl.DataFrame(rows)
    (tmp_path / "rows.csv").write_text(to_csv(frame))
    for table in frame, frame.to_pandas(), tmp_path / "rows.csv":
        batch = taught(*earlier)
        assert np.array_equal(batch.learn_many(table), padded)
        assert batch.to_json() == single.to_json()


def test_version_1_goes_on_without_words_however_often_it_is_saved():
    encoder = Encoder.from_json(saved([[["city", ["text", "New York"]]]]))
    encoder = Encoder.from_json(encoder.to_json())
    assert encoder.learn({"city": "New Delhi"}).tolist() == [0, 1]
    assert encoder.learn_many({"city": ["New York"], "q": ["red hat"]}).tolist() == [[1, 0, 1]]
    assert encoder.names == ("city=New York", "city=New Delhi", "q=red hat")


@pytest.mark.parametrize(
    "change",
    [
        {"words": "yes"},
        {"history": [[["v", ["vector", []]]]]},
        {"history": [[["v", ["vector", 1]]]]},
        {"history": [[["v", ["vector", [[1]]]]]]},
        {"history": [[["v", ["vector", [float("inf")]]]]]},
        {"history": [[["v", ["vector", [1] * 3000]]]]},
        {"history": [[["v", ["vector", [1]]]], [["v", ["vector", [1, 2]]]]]},
        {"history": [[["v", ["vector", [1, 2]]], ["v", ["vector", [1, 2]]]]]},
        {"history": [[["t", ["tags", "a"]]]]},
        {"history": [[["t", ["tags", ["a", 1]]]]]},
        {"history": [[["t", [["tags"], ["a"]]]]]},
        {"history": [[["t", ["tags", ["a"]]]], [["t", ["text", "a"]]]]},
    ],
)
def test_a_forged_encoder_is_refused(change):
    with pytest.raises(InputError, match="saved encoder cannot be read"):
        Encoder.from_json(json.dumps(json.loads(Encoder().to_json()) | change))


CONTEXTS = {
    "tag": lambda random, a, step: {"tags": [f"t{random.integers(5)}", *["sale"] * a]},
    "word": lambda random, a, step: {"query": f"{'cheap' if a else 'fine'} shoes number {step}"},
    "vector": lambda random, a, step: {"taste": random.normal([0, 2 * a - 1, 0], [1, 0.2, 1])},
}


@pytest.mark.parametrize("kind", CONTEXTS)
def test_a_bandit_learns_from_it_and_keeps_it_when_saved(kind):
    random, bandit = np.random.default_rng(0), pa.Bandit(["a", "b"], pa.Greedy(pa.Linear()), seed=0)
    for step in range(400):
        wants_a, arm = bool(random.integers(2)), "ab"[step % 2]
        bandit.update(arm, float(wants_a == (arm == "a")), CONTEXTS[kind](random, wants_a, step))
    fresh = [CONTEXTS[kind](random, step % 2 == 0, step) for step in range(1000, 1040)]
    assert "".join(map(bandit.choose, fresh)) == "ab" * 20
    assert np.allclose(pa.Bandit.from_bytes(bandit.to_bytes()).values_many(fresh), bandit.values_many(fresh))
