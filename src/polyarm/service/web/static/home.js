import { call } from "./api.js";
import { card, field, form, html, note, put } from "./dom.js";
import { when, whole } from "./format.js";

export function homePage() {
  const list = html("div");
  let drawn;

  async function refresh() {
    const { experiments } = await call("");
    if (drawn === JSON.stringify(experiments)) return;
    drawn = JSON.stringify(experiments);
    const row = ({ name, decisions, created }) =>
      html("tr", {}, html("th", { scope: "row" }, html("a", { href: `#/${name}` }, name)), html("td", {}, whole(decisions)), html("td", {}, when(created)));
    put(list, experiments.length
      ? html("table", {}, html("thead", {}, html("tr", {}, ["Name", "Decisions", "Started"].map((text) => html("th", { scope: "col" }, text)))), html("tbody", {}, experiments.map(row)))
      : note("There are none yet. Start one below."));
  }

  return { title: "Experiments", nodes: [html("h1", {}, "Experiments"), html("section", { class: "card" }, list), creation()], refresh };
}

function creation() {
  async function create({ name, arms, wait, policy, explore, margin, most }) {
    await call("", {
      name, wait, policy,
      arms: arms.trim() ? arms.split("\n").map((arm) => arm.trim()).filter(Boolean) : null,
      explore: explore ? explore / 100 : null,
      margin: margin ? Number(margin) : null,
      reward_range: most ? [0, Number(most)] : null,
    });
    location.hash = `#/${name}`;
  }

  const number = (name, more) => html("input", { name, type: "number", step: "any", min: 0, ...more });
  return card("New experiment", form("Create experiment", create,
    field("Name", html("input", { name: "name", required: true, placeholder: "checkout-button" }), "Letters, digits, dashes, dots and underscores."),
    field("Arms", html("textarea", { name: "arms", rows: 3, placeholder: "Buy now\nAdd to basket" }), "The variants to choose among, one a line. Leave it empty if each request will offer its own items."),
    field("Wait for a reward", html("input", { name: "wait", value: "1h", required: true }), "Such as 10m, 1h or 7d. A decision with no reward by then counts as 0."),
    html("details", {}, html("summary", {}, "More settings"),
      field("Policy", html("input", { name: "policy", value: "Auto()", required: true }), "Uniform() makes it a plain A/B test."),
      field("Traffic spread evenly (%)", number("explore", { max: 100 }), "Left empty, it is 10, or 0 under Split. More brings a verdict sooner; less earns more meanwhile."),
      field("Smallest difference that matters", number("margin"), "0.01 is one percentage point. Arms closer than this are called equivalent."),
      field("Largest possible reward", number("most"), "Leave it empty for clicks or conversions."))));
}
