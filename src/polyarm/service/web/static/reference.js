// The API page, drawn from openapi.json. The usual viewers load their code from other sites.
import { request } from "./api.js";
import { html, note, put } from "./dom.js";

export function referencePage() {
  const list = html("div", { class: "stack" });

  async function refresh() {
    if (list.hasChildNodes()) return;
    const { paths, components } = await (await request("openapi.json")).json();
    const resolve = (schema) => (schema.$ref ? components.schemas[schema.$ref.split("/").at(-1)] : schema);

    function kind(given) {
      const schema = resolve(given);
      if (schema.enum ?? schema.const) return [schema.enum ?? schema.const].flat().map((value) => JSON.stringify(value)).join(" | ");
      if (schema.anyOf) return [...new Set(schema.anyOf.map(kind))].join(" | ");
      if (schema.properties) return `{${Object.keys(schema.properties).join(", ")}}`;
      return schema.items ? `[${kind(schema.items)}]` : schema.type;
    }

    function fields(heading, content) {
      const schema = content?.["application/json"] && resolve(content["application/json"].schema);
      return (schema ? schema.oneOf ?? [schema] : []).map(resolve).filter((each) => each.properties).map(({ properties, required = [] }) =>
        html("div", {}, html("h3", {}, heading), html("dl", { class: "fields" }, Object.entries(properties).map(([name, property]) => [
          html("dt", {}, html("code", {}, name + (required.includes(name) || property.const ? "" : "?"))),
          html("dd", {}, html("code", {}, kind(property)), " ", property.description),
        ]))));
    }

    put(list, Object.entries(paths).map(([path, methods]) => Object.entries(methods).map(([method, operation]) =>
      html("details", { class: "card" },
        html("summary", {}, html("code", {}, `${method.toUpperCase()} ${path}`), note(operation.description)),
        fields("Body", operation.requestBody?.content),
        fields("Reply", Object.values(operation.responses)[0].content)))));
  }

  const source = note("Bodies are JSON; a field marked ? may be left out. For tools: ", html("a", { href: "openapi.json" }, "openapi.json"), ".");
  return { title: "API", nodes: [html("div", {}, html("h1", {}, "API"), source), list], refresh };
}
