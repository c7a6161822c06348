import { call, request, savedKey } from "./api.js";
import { card, field, form, html, note, put } from "./dom.js";
import { findings } from "./findings.js";
import { duration } from "./format.js";

export function experimentPage(name) {
  const path = `/${encodeURIComponent(name)}`;
  const [settings, live, usage, controls] = [note(), html("div", { class: "stack" }), html("div"), html("div")];
  const drawn = new Map();

  // A part is redrawn only when what it shows has changed, so that typing and selecting are not disturbed.
  function redraw(node, shown, draw) {
    if (drawn.get(node) !== JSON.stringify(shown)) put(node, draw());
    drawn.set(node, JSON.stringify(shown));
  }

  async function refresh() {
    const report = await call(path);
    settings.textContent = `${report.policy} · ${+(report.explore * 100).toFixed(2)}% of traffic spread evenly · waits ${duration(report.wait)} for a reward`;
    redraw(live, report, () => findings(report));
    redraw(usage, report.context, () => snippets(report));
    redraw(controls, [report.arms.map((arm) => arm.status), report.concluded, report.winner], () => manage(report, path, change));
  }

  async function change(body) {
    await call(`${path}/events`, body);
    await refresh();
  }

  return { title: name, nodes: [html("div", {}, html("h1", {}, name), settings), live, usage, controls], refresh };
}

function snippets({ name, context, open }) {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  const post = (what, body) =>
    `curl ${server}/v1/experiments/${name}/${what} \\\n  -H 'Content-Type: application/json' \\\n` +
    (savedKey() ? '  -H "Authorization: Bearer $POLYARM_KEY" \\\n' : "") + `  -d '${body}'`;
  const texts = {
    Python: `import polyarm as pa\n\nexperiment = pa.connect("${server}").experiment("${name}")\n` +
      `decision = experiment.decide(${context ? "context={}, " : ""}${open ? 'arms=["boot", "cap"], ' : ""}unit="user-42")  # show decision.arm\n` +
      "experiment.reward(decision.id, 1.0)  # later, on a click or a sale",
    curl: `${post("decisions", `{${context ? '"context": {}, ' : ""}${open ? '"arms": ["boot", "cap"], ' : ""}"id": "visit-1"}`)}\n\n${post("rewards", '{"id": "visit-1", "reward": 1}')}`,
  };
  const code = html("pre", { tabindex: 0 }, texts.Python);
  const tabs = Object.keys(texts).map((language, n) => html("button", { "aria-pressed": String(n === 0), onclick: () => show(language) }, language));
  const copy = html("button", { class: "last", onclick: copyCode }, "Copy");

  function show(language) {
    [code.textContent, copy.textContent] = [texts[language], "Copy"];
    for (const tab of tabs) tab.setAttribute("aria-pressed", tab.textContent === language);
  }

  // The clipboard is offered only to secure pages; elsewhere the text is left selected.
  async function copyCode() {
    getSelection().selectAllChildren(code);
    copy.textContent = await (navigator.clipboard?.writeText(code.textContent) ?? Promise.reject()).then(() => "Copied", () => "Selected");
  }

  return card("Use it from your code", html("div", { class: "buttons" }, tabs, copy), code, savedKey() && note("Set POLYARM_KEY to a key with the role decide."));
}

function manage(report, path, change) {
  const arms = report.arms.filter((arm) => arm.status !== "retired");
  const choice = (offered, first) =>
    html("select", { name: "place" }, offered.map((arm) => html("option", { value: arms.indexOf(arm), selected: arm.arm === first }, String(arm.arm))));
  const onArm = (label, button, kind, status) => {
    const offered = arms.filter((arm) => arm.status === status);
    return offered.length > 0 && form(button, ({ place }) => change({ kind, arm: arms[place].arm }), field(label, choice(offered, kind === "conclude" ? report.winner : null)));
  };

  async function download() {
    const href = URL.createObjectURL(await (await request(`v1/experiments${path}/log`)).blob());
    html("a", { href, download: `${report.name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  return card("Manage", html("div", { class: "actions" },
    report.concluded == null
      ? onArm("Send all traffic to", "Conclude", "conclude", "active")
      : form("Reopen", () => change({ kind: "reopen" }), html("p", {}, "Share traffic among the arms again")),
    onArm("Stop showing", "Pause", "pause_arm", "active"),
    onArm("Show again (the comparison restarts)", "Resume", "resume_arm", "paused"),
    !report.open && form("Add", ({ arm }) => change({ kind: "add_arm", arm }), field("New arm (the comparison restarts)", html("input", { name: "arm", required: true }))),
    form("Download", download, html("p", {}, "Every decision and reward, as CSV"))));
}
