import { call, saveKey } from "./api.js";
import { card, field, form, html, put } from "./dom.js";
import { experimentPage } from "./experiment.js";
import { homePage } from "./home.js";
import { referencePage } from "./reference.js";

const main = document.querySelector("main");
const trouble = document.querySelector("#trouble");
let current;

function show(page) {
  current = page;
  document.title = `${page.title} · polyarm`;
  trouble.hidden = true;
  put(main, page.nodes);
  if (page.refresh) follow(page);
}

// Stale figures must never pass for live ones, so a failed refresh is shown until one succeeds.
async function follow(page) {
  if (page !== current) return;
  const error = await page.refresh().catch((error) => error);
  if (page !== current) return;
  if ([401, 403].includes(error?.status)) return show(keyPage());
  trouble.hidden = !error;
  trouble.textContent = error ? `${error.message} This page is not up to date.` : "";
  setTimeout(() => requestAnimationFrame(() => follow(page)), 1000);
}

function keyPage() {
  async function enter({ key }) {
    saveKey(key);
    await call("");
    route();
  }
  const input = html("input", { name: "key", type: "password", required: true, autocomplete: "off" });
  const hint = "A key with the role read or admin, from `polyarm keys add`. It is kept in this tab only.";
  return { title: "Sign in", nodes: [card("This server needs an API key", form("Continue", enter, field("API key", input, hint)))] };
}

function route() {
  const name = location.hash.slice(2);
  show(location.pathname.endsWith("/docs") ? referencePage() : name ? experimentPage(name) : homePage());
}

addEventListener("hashchange", route);
route();
