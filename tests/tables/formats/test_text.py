import pytest

import polyarm as pa
from polyarm.cli.main import main
from polyarm.core.errors import InputError


@pytest.mark.filterwarnings("ignore:.*read as cp1252")
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("name", ["It’s ‘new’ – €5", "Größe", "mañana", "Café", "£5 off"])
def test_one_accent_is_enough_to_tell_the_encoding(read, name, encoding):
    assert read(f"arm,views\n{name},1\nb,2\n".encode(encoding)).text("arm")[0] == name


def counts(name):
    return f"arm,views,clicks\n{name},100,3\n" + "plain,200,4\n" * 300


@pytest.mark.parametrize(
    ("name", "encoding"), [("Купить сейчас", "cp1251"), ("今すぐ購入", "cp932"), ("Größe", "cp1252")]
)
def test_a_code_page_is_guessed_from_one_cell_and_named(read, name, encoding):
    with pytest.warns(UnicodeWarning, match=f"read as {encoding}, which is a guess.*--encoding"):
        assert read(counts(name).encode(encoding)).text("arm")[0] == name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("name", ["東京", "Tokyo"])
def test_unicode_needs_no_remark(read, name, encoding):
    assert read(counts(name).encode(encoding)).text("arm")[0] == name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "encoding"), [("東京", "shift_jis"), ("Київ", "cp1251"), ("Łódź", "iso-8859-2")])
def test_a_named_encoding_settles_it(read, name, encoding):
    assert read(counts(name).encode(encoding), encoding=encoding).text("arm")[0] == name
    assert read(f'{{"arm": "{name}"}}'.encode(encoding), encoding=encoding).text("arm")[0] == name


@pytest.mark.parametrize("encoding", ["klingon", "base64", "", 5])
def test_an_unknown_encoding_is_refused(read, encoding):
    with pytest.raises(InputError, match=f"There is no encoding {encoding!r}"):
        read("x,y\n1,2\n", encoding=encoding)


def test_a_wrong_encoding_is_refused(read):
    with pytest.raises(InputError, match="not in utf-8 throughout"):
        read(counts("Café").encode("cp1252"), encoding="utf-8")


@pytest.fixture
def polish(tmp_path):
    path = tmp_path / "polish.csv"
    path.write_bytes(("arm,trials,successes,reward\n" + "Łódź,9,1,1\nb,9,2,0\n" * 5).encode("iso-8859-2"))
    return path


@pytest.mark.filterwarnings("error::UnicodeWarning")
def test_python_takes_an_encoding_beside_a_path(polish, tmp_path):
    assert pa.CountArms(polish, encoding="latin2").names == ("Łódź", "b")
    assert pa.LabelledTable(polish, "arm", encoding="latin2").names == ("b", "Łódź")
    (tmp_path / "always.csv").write_bytes(("Łódź,b\n" + "1,0\n" * 10).encode("latin2"))
    report = pa.evaluate(polish, [tmp_path / "always.csv"], propensity=0.5, estimator="ips", encoding="latin2", seed=0)
    assert report.summary()["value"].to_list() == [0.5, 1]
    bandit = pa.Bandit(["tea", "ice"], pa.PerContext(pa.Greedy()), seed=0)
    bandit.update_many(["tea", "ice"], [1, 1], [{"city": "Łódź"}, {"city": "Oslo"}])
    (tmp_path / "cities.csv").write_bytes("city\nŁódź\nOslo\n".encode("latin2"))
    wins = pa.explain(bandit, tmp_path / "cities.csv", encoding="latin2").wins()
    assert set(wins["condition"]) == {"city = Łódź", "city = Oslo"}


@pytest.mark.parametrize(
    "command",
    [
        "allocate",
        "simulate --policy Uniform --runs 2 --steps 5 --seed 0 --counts",
        "simulate --policy Uniform --runs 2 --steps 5 --seed 0 --label arm --table",
        "evaluate --policy Uniform --propensity 0.5 --estimator ips --seed 0",
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_a_command_remarks_on_a_guess_unless_told_the_encoding(polish, capsys, command, named):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), str(polish), *["--encoding", "latin2"] * named])
    remarks = capsys.readouterr().err.splitlines()
    assert sum(remark.startswith("polish.csv is not in UTF-8, and was read as cp") for remark in remarks) == (not named)
