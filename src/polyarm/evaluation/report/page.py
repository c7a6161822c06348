"""A report as one HTML page, with no script and nothing fetched."""

import base64
import io
import math
from html import escape
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2937; background: white;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: 0 } h2 { font-size: 1.15rem; margin-top: 2rem }
img { max-width: 100% } small, .quiet { color: #4b5563 } p, li, td:first-child { overflow-wrap: anywhere }
.answer { font-size: 1.15rem; background: #f1f5f9; border-left: 4px solid #0072b2; padding: .75rem 1rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100%; font-size: .92rem }
th, td { padding: .35rem .6rem; border-bottom: 1px solid #e5e7eb; text-align: left; vertical-align: top }
td:first-child { min-width: 14rem }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.better { color: #0072b2; font-weight: 600 } .worse { color: #b34700; font-weight: 600 }
.cannot { white-space: nowrap }
"""
GUIDE = (
    "<b>Value</b> is the mean reward that a policy would have earned on these decisions, and <b>lift</b> is that "
    "less what the logged policy did earn. Each interval is a 95% one by itself. A <b>verdict</b> is stricter: it "
    "allows for the number of candidates, and compares each with the logged policy, not with the others. "
    "<b>Effective rows</b> says how many rows of a direct trial the log is worth for that policy. A row's "
    "<b>weight</b> is how many rows it stands for."
)


def render(
    title: str, conclusion: str, notes: list[str], ranking: pl.DataFrame, diagnostics: pl.DataFrame, plot: "Figure"
) -> str:
    picture = io.BytesIO()
    plot.savefig(picture, format="png", dpi=160)
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    results = ranking.to_dicts()
    # Two or three figures of the logged policy's interval, which is about the narrowest.
    decimals = max(0, 2 - math.floor(math.log10(results[0]["high"] - results[0]["low"] or 1)))
    details = {row["policy"]: row for row in diagnostics.to_dicts()}
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    result_table = _table(
        ["Policy", "Verdict"],
        ["Value", "95% interval", "Lift", "95% interval"],
        [_result(row, decimals) for row in results],
    )
    detail_table = _table(
        ["Policy", "Why the log cannot tell"],
        ["Effective rows", "Largest weight"],
        [_detail(details[row["policy"]]) for row in results[1:]],
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<style>{STYLE}</style>
</head>
<body>
<h1>Which policy should we ship?</h1>
<p class="quiet">{escape(title)}</p>
<p class="answer">{escape(conclusion)}</p>
{f"<ul>{items}</ul>" if notes else ""}
<img src="{source}" alt="Each candidate's lift and its interval, as in the table below">
<h2>Results</h2>
{result_table}
<h2>How well the log covers each policy</h2>
{detail_table}
<h2>How to read this</h2>
<p>{GUIDE}</p>
</body>
</html>
"""


def framed(page: str) -> str:
    """The page for a notebook, whose own styles it must leave alone."""
    return f'<iframe sandbox srcdoc="{escape(page)}" style="width: 100%; height: 44rem; border: 0"></iframe>'


def _table(words: list[str], numbers: list[str], rows: list[str]) -> str:
    head = "".join(f"<th>{name}</th>" for name in words)
    head += "".join(f'<th class="number">{name}</th>' for name in numbers)
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>'


def _numbers(*cells: str) -> str:
    return "".join(f'<td class="number">{cell}</td>' for cell in cells)


def _result(row: dict[str, Any], decimals: int) -> str:
    name = f"<td>{escape(row['policy'])}</td>"
    value, low, high = (f"{row[column]:z,.{decimals}f}" for column in ("value", "low", "high"))
    values = _numbers(value, f"{low} to {high}")
    if row["verdict"] is None:
        return f"{name}<td></td>{values}{_numbers('', '')}"
    lift, low, high = (f"{row[column]:+z,.{decimals}f}" for column in ("lift", "lift_low", "lift_high"))
    return f'{name}<td class="{row["verdict"]}">{row["verdict"]}</td>{values}{_numbers(lift, f"{low} to {high}")}'


def _detail(row: dict[str, Any]) -> str:
    weight = f"{row['largest_weight']:,.1f}"
    if row["weight_cap"] is not None:
        weight += f"<br><small>capped at {row['weight_cap']:,.0f}</small>"
    words = f"<td>{escape(row['policy'])}</td><td>{escape(row['reason'] or '')}</td>"
    return words + _numbers(f"{row['effective_rows']:,.0f}", weight)
