import io
from html.parser import HTMLParser

import polyarm as pa

NAMES = ["007", "7", "NA", "=1+1", "$5 or $10", "[bold]", "<b>", "$\\nonsense$", "</td><script>"]


def awkward_report():
    log = {"arm": NAMES * 60, "<i>": [name == "<b>" for name in NAMES] * 60}
    candidates = {name: pa.Always(name) for name in NAMES}
    return pa.evaluate(log, candidates, reward="<i>", propensity=1 / len(NAMES), seed=0)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_plot_shows_names_as_typed_with_the_winner_first():
    figure = awkward_report().plot()
    figure.savefig(io.BytesIO())
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert (labels[0], sorted(labels)) == ("<b>", sorted(NAMES))


def test_the_page_stands_alone_and_keeps_names_as_text():
    page = Page(awkward_report().to_html())
    assert set(NAMES) <= set(page.texts)
    assert not page.tags & {"script", "i", "link"}
    assert [link[:15] for link in page.links] == ["data:image/png;"]


def test_a_notebook_gets_the_page_in_a_frame_of_its_own():
    assert Page(awkward_report()._repr_html_()).tags == {"iframe"}


def test_the_conclusion_names_the_winner_and_its_lift():
    assert awkward_report().conclusion.startswith("<b> beats the logged policy: mean <i> is higher by 0.889 (+800.0%)")
