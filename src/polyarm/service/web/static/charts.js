import { html, svg } from "./dom.js";
import { when } from "./format.js";

// Okabe and Ito's colours, which stay distinct with any common colour blindness.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b5a300"];
const OTHERS = "#9aa3ad";

// The arms with most traffic, in their own order. Past the last colour, the rest share grey.
export function coloursOf(arms) {
  const busiest = arms.map((_, place) => place).sort((a, b) => arms[b].decisions - arms[a].decisions);
  return new Map(busiest.slice(0, COLOURS.length).sort((a, b) => a - b).map((place, n) => [place, COLOURS[n]]));
}

export const swatch = (colour = OTHERS) =>
  svg("svg", { class: "swatch", viewBox: "0 0 10 10", "aria-hidden": "true" }, svg("rect", { width: 10, height: 10, rx: 2.5, fill: colour }));

export function intervalBar(arm, [least, most], colour = OTHERS) {
  const at = (value) => `${(100 * (Math.min(most, Math.max(least, value)) - least)) / (most - least || 1)}%`;
  return svg("svg", { class: "interval", "aria-hidden": "true" },
    svg("line", { x1: 0, x2: "100%", y1: 9, y2: 9, class: "track" }),
    arm.value != null && [
      svg("line", { x1: at(arm.low ?? least), x2: at(arm.high ?? most), y1: 9, y2: 9, stroke: colour, class: "range" }),
      svg("circle", { cx: at(arm.value), cy: 9, r: 5, fill: colour }),
    ]);
}

// One stacked column for each period, placed by its time, so that a lull shows as a gap.
export function trafficChart({ traffic, period, arms }, colours) {
  const start = Date.parse(traffic[0].start);
  const column = (each) => Math.round((Date.parse(each.start) - start) / (period * 1000));
  const bands = [...colours].map(([place, colour]) => ({ name: String(arms[place].arm), colour, count: (each) => each[place] }));
  if (arms.length > colours.size) {
    const count = (each) => each.reduce((sum, number, place) => sum + (colours.has(place) ? 0 : number), 0);
    bands.push({ name: "All other arms", colour: OTHERS, count });
  }
  const columns = traffic.map((each) => {
    const total = each.decisions.reduce((sum, number) => sum + number);
    let top = 100;
    return bands.map(({ name, colour, count }) => {
      const height = (100 * count(each.decisions)) / total;
      return svg("rect", { x: column(each), y: (top -= height), width: 1, height, fill: colour },
        svg("title", {}, `${name}: ${height.toFixed(0)}% from ${when(each.start, true)}`));
    });
  });
  const width = column(traffic.at(-1)) + 1;
  const labels = (name, texts) => html("div", { class: name }, texts.map((text) => html("span", {}, text)));
  return [
    html("div", { class: "chart" },
      labels("shares", ["100%", "50%", "0%"]),
      svg("svg", { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": "Each arm's share of traffic over time" }, columns),
      labels("times", [start, start + width * period * 1000].map((time) => when(time, period < 60)))),
    html("ul", { class: "legend" }, bands.map(({ name, colour }) => html("li", {}, swatch(colour), name))),
  ];
}
