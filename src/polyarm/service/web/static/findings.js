// The part of an experiment's page that follows its report.
import { coloursOf, intervalBar, swatch, trafficChart } from "./charts.js";
import { card, html, note } from "./dom.js";
import { percent, scaleOf, when, whole } from "./format.js";

const MOST_ROWS = 100;

export function findings(report) {
  const scale = scaleOf(report);
  const colours = coloursOf(report.arms);
  return [
    report.simulated && html("p", { class: "simulated" }, html("strong", {}, "Simulated visitors. "), "The headlines and their click rates are made up. None of this is real traffic."),
    report.alarms.map((alarm) => html("p", { class: "alarm" }, html("strong", {}, "Alarm. "), alarm.message)),
    verdict(report),
    figures(report, scale),
    report.open ? card("Leading items", itemTable(report, scale)) : card("Arms", armTable(report, scale, colours)),
    !report.open && card("Share of traffic over time", report.traffic.length ? trafficChart(report, colours) : note("No decisions yet. Copy the snippet below to send the first.")),
  ];
}

function gainHeadline({ gain, decisions }) {
  if (!decisions) return "Waiting for traffic";
  return gain.low > 0 ? "Better than a random choice" : gain.high < 0 ? "Worse than a random choice" : "No clear gain yet";
}

function verdict(report) {
  const headline = report.open ? gainHeadline(report) : {
    winner: `Winner: ${report.winner}`,
    equivalent: "No difference that matters",
    running: report.decisions ? "No winner yet" : "Waiting for traffic",
  }[report.verdict];
  return html("section", { class: `card verdict ${report.verdict ?? "running"}` },
    html("h2", {}, headline),
    html("p", {}, report.explanation),
    report.concluded != null && html("p", {}, html("strong", {}, `Concluded: all traffic now goes to ${report.concluded}.`)),
    note(`Look as often as you like: checking early does not make a false ${report.open ? "gain" : "winner"} more likely than 5%.`));
}

function figures(report, scale) {
  const figure = (label, value, detail) => html("div", { class: "card" }, html("dt", {}, label), html("dd", {}, value), html("dd", { class: "note" }, detail));
  const { gain: { value, low, high }, relative_gain: relative } = report;
  const gain = value == null
    ? ["Not known yet", "It needs settled decisions, and some traffic spread evenly."]
    : [scale.difference(value) + scale.points, `Between ${scale.difference(low)} and ${scale.difference(high)} for each decision${low > 0 ? "." : ": it may be no gain at all."}`];
  return html("dl", { class: "figures" },
    figure("Decisions", whole(report.decisions), `${whole(report.settled)} settled and counted.`),
    figure("Waiting to count", whole(report.waiting), report.waiting_until ? `All will count by ${when(report.waiting_until, report.wait < 600)}.` : "Nothing is waiting."),
    figure(report.open ? "Gain over a random choice" : "Gain over an even split", ...gain),
    relative?.value != null && figure("Relative gain", percent(relative.value), span(relative.low, relative.high, percent) || "Too few to bound it."));
}

const pair = (main, detail) => [html("span", {}, main), detail && html("small", {}, detail)];
const span = (low, high, show) => low != null && high != null && `${show(low)} to ${show(high)}`;

function extentOf(arms) {
  const ends = arms.flatMap((arm) => [arm.low, arm.value, arm.high]).filter((end) => end != null);
  return [Math.min(...ends), Math.max(...ends)];
}

const valueCells = (arm, scale, extent, colour) => [
  pair(arm.value == null ? "–" : scale.value(arm.value), `${whole(arm.count)} counted`),
  [intervalBar(arm, extent, colour), html("small", {}, span(arm.low, arm.high, scale.value) || "too few to say")],
];

// Each row is its heading's nodes, then its cells.
const table = (headings, rows) =>
  html("table", { class: "arms" },
    html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)))),
    html("tbody", {}, rows.map(([name, ...cells]) =>
      html("tr", {}, html("th", { scope: "row" }, name), cells.map((cell, n) => html("td", { "data-label": headings[n + 1] }, cell))))));

function itemTable({ items }, scale) {
  if (!items.length) return note("No decision has settled yet.");
  const extent = extentOf(items);
  const row = (item) => [String(item.arm), pair(whole(item.decisions), `earned ${whole(item.earned)}`), ...valueCells(item, scale, extent)];
  return [
    table(["Item", "Decisions", scale.rate ? "Rate" : "Mean reward", "95% interval"], items.map(row)),
    note("These have earned the most. An item's own figure is from single decisions and the top of slates, and describes the visitors it happened to get."),
  ];
}

function armTable(report, scale, colours) {
  const places = report.arms.map((_, place) => place);
  if (places.length > MOST_ROWS) places.sort((a, b) => report.arms[b].decisions - report.arms[a].decisions).length = MOST_ROWS;
  const extent = extentOf(places.map((place) => report.arms[place]));
  const headings = ["Arm", "Decisions", scale.rate ? "Rate" : "Mean reward", "95% interval", "Against the leader"];

  function row(place) {
    const arm = report.arms[place];
    const leads = arm.arm === report.leader;
    return [
      [swatch(colours.get(place)), String(arm.arm), arm.status !== "active" && html("span", { class: "tag" }, arm.status)],
      pair(whole(arm.decisions), report.decisions > 0 && `${((100 * arm.decisions) / report.decisions).toFixed(0)}% of all`),
      ...valueCells(arm, scale, extent, colours.get(place)),
      leads ? pair(report.verdict === "winner" ? "Winner" : "Leader") : pair(arm.gap == null ? "–" : scale.difference(arm.gap) + scale.points, span(arm.gap_low, arm.gap_high, scale.difference)),
    ];
  }

  return [
    table(headings, places.map(row)),
    report.arms.length > MOST_ROWS && note(`These are the ${MOST_ROWS} busiest of ${whole(report.arms.length)} arms.`),
    note("Each arm's own figure describes the visitors it happened to get. The verdict rests on the comparison against the leader, which corrects for who saw which arm and when, so the two can differ."),
  ];
}
