import type { ToolSpec } from "../../src/tools/tool.js";
import type { JsonObject } from "../../src/types/json.js";

const text = { type: "string" };
const object = (properties: JsonObject, more: JsonObject = {}) => ({ type: "object", properties, ...more });
const ref = (name: string | number) => ({ $ref: `#/$defs/${name}` });

/** Schemas of the kinds that MCP servers publish, each of which some provider refuses. */
export const ODD_SCHEMAS = {
  choice: {
    oneOf: [
      object({ by: { const: "id" }, id: { type: "integer" } }, { required: ["by", "id"] }),
      object({ by: { const: "name" }, name: text }, { required: ["by", "name"] }),
    ],
  },
  one_of_two: object({ id: text, url: text }, { anyOf: [{ required: ["id"] }, { required: ["url"] }] }),
  parts: {
    allOf: [ref("base"), object({ b: text }, { required: ["b"] })],
    $defs: { base: object({ a: text }, { required: ["a"] }) },
  },
  tree: object({ root: ref("node") }, { $defs: { node: object({ children: { type: "array", items: ref("node") } }) } }),
  lists: object({
    bare: { type: "array" },
    maybe: { type: ["array", "null"] },
    pair: { items: [text, { type: "number" }] },
  }),
  untyped: object({ any: { description: "Anything." }, yes: true, free: { type: "object" } }),
  values: object({
    level: { enum: [1, 2] },
    mixed: { enum: ["a", 1, null] },
    blank: { type: "string", enum: ["", "a"] },
    optional: {
      anyOf: [{ type: "string", format: "uri", pattern: "(?<=a)b" }, { type: "null" }],
      description: "A link.",
    },
  }),
  old_draft: object({ a: { type: "number", required: true, exclusiveMinimum: true } }, { required: ["a", "gone"] }),
  nothing: { type: "object" },
  remote: object({ a: { $ref: "https://example.com/a.json" } }),
  scalar: text,
  explosive: object(
    { a: ref(0) },
    {
      $defs: {
        ...Array.from({ length: 12 }, (_, n) => object({ a: ref(n + 1), b: ref(n + 1) })),
        12: text,
      } as JsonObject,
    },
  ),
  odd_key: object({ $filter: text }),
};

export const ODD_TOOLS: ToolSpec[] = Object.entries(ODD_SCHEMAS).map(([name, inputSchema]) => ({
  name,
  description: "Does something.",
  inputSchema,
}));
