// Pages are built from nodes, never from markup, so that an arm named <b> stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, ...children);
}

export function put(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child != null && child !== false));
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), ...children);

export const note = (...children) => html("p", { class: "note" }, ...children);

export const field = (label, control, hint) => html("label", {}, html("span", {}, label), control, hint && html("small", {}, hint));

// A form that shows the server's refusal beside its button.
export function form(button, submit, ...children) {
  const refusal = html("p", { class: "refusal", role: "alert" });
  const control = html("button", { class: "primary" }, button);
  async function onsubmit(event) {
    event.preventDefault();
    control.disabled = true;
    refusal.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
    } catch (error) {
      refusal.textContent = error.message;
    }
    control.disabled = false;
  }
  return html("form", { onsubmit }, ...children, control, refusal);
}
