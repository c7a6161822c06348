from pathlib import Path


def test_one_figure_is_drawn_where_asked(polyarm):
    done = polyarm("book", "--out", "a/b", "--only", "figure-2.2", "--runs", 5, "--format", "pdf")
    assert list(Path("a/b").iterdir()) == [Path(done.out.strip())] == [Path("a/b/figure-2.2.pdf")]
    assert Path("a/b/figure-2.2.pdf").read_bytes().startswith(b"%PDF")


def test_an_unknown_figure_is_refused_before_any_is_drawn(polyarm):
    done = polyarm("book", "--only", "figure-2.2", "--only", "figure-9")
    assert "no figure 'figure-9'. Choose from 'figure-2.1'" in done.err
    assert not Path("book").exists()
