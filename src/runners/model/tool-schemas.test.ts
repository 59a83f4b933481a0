import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { ODD_SCHEMAS } from "../../../test/support/odd-tools.js";
import { checkClaudeTool } from "../../../test/support/strict/anthropic.js";
import { checkGoogleTool } from "../../../test/support/strict/google.js";
import { checkOpenAiTool } from "../../../test/support/strict/responses.js";
import { parseArgs } from "../../tools/arguments.js";
import type { JsonObject } from "../../types/json.js";
import type { Dialect } from "./dialects.js";
import { adaptTools } from "./tool-schemas.js";

const text = { type: "string" };
const JSON_TEXT = { type: "string", description: "A JSON object, written as a string." };

function adapted(inputSchema: JsonObject, schemas: Dialect["schemas"]) {
  const [tool] = adaptTools([{ name: "t", description: "", inputSchema }], { schemas, maxTools: 1 }).tools;
  return tool && JSON.parse(JSON.stringify(tool.inputSchema));
}

test("an ordinary schema is left as it is", () => {
  const properties = {
    count: { type: "integer", minimum: 1, default: 5, description: "How many." },
    mode: { type: "string", enum: ["a", "b"] },
    paths: { anyOf: [text, { type: "array", items: text, minItems: 1 }], description: "One or more." },
    env: { type: "object", additionalProperties: text },
  };
  const schema = { type: "object", properties, required: ["mode"], additionalProperties: false };

  expect(adapted(schema, "json")).toEqual(schema);
});

test.each<[keyof typeof ODD_SCHEMAS, Dialect["schemas"], object, string[]?]>([
  ["choice", "google", { by: { ...text, enum: ["id", "name"] }, id: { type: "integer" }, name: text }, ["by"]],
  ["one_of_two", "json", { id: text, url: text }, []],
  ["parts", "json", { a: text, b: text }, ["a", "b"]],
  [
    "tree",
    "json",
    { root: { type: "object", properties: { children: { type: "array", items: { type: "object" } } } } },
  ],
  ["untyped", "json", { any: { description: "Anything." }, yes: {}, free: { type: "object" } }],
  ["untyped", "google", { any: { ...text, description: "Anything." }, yes: text, free: JSON_TEXT }],
  ["old_draft", "google", { a: { type: "number" } }, ["a"]],
  [
    "values",
    "google",
    {
      level: { type: "number", description: "One of [1,2]" },
      mixed: { ...text, description: 'One of ["a",1,null]' },
      blank: { ...text, description: 'One of ["","a"]' },
      optional: { ...text, description: "A link." },
    },
  ],
])("%s keeps its meaning as %s", (name, dialect, properties, required = undefined) => {
  expect(adapted(ODD_SCHEMAS[name], dialect)).toEqual({ type: "object", properties, required });
});

test("what Google was asked to write as a string reaches an MCP tool as an object", () => {
  const tool = { name: "t", description: "", origin: "foreign", schema: z.record(z.string(), z.unknown()) } as const;

  expect(parseArgs({ ...tool, inputSchema: ODD_SCHEMAS.untyped }, { free: '{"a":1}' })).toEqual({ free: { a: 1 } });
  expect(parseArgs({ ...tool, inputSchema: ODD_SCHEMAS.tree }, { root: { children: ["{}"] } })).toEqual({
    root: { children: [{}] },
  });
});

test("tools past the provider's limit are left out together", () => {
  const specs = ["a", "b", "c"].map((name) => ({ name, description: "", inputSchema: {} }));

  expect(adaptTools(specs, { schemas: "json", maxTools: 1 })).toMatchObject({
    tools: [{ name: "a" }],
    leftOut: [{ names: ["b", "c"] }],
  });
});

test("any schema becomes one that each provider takes", () => {
  const type = fc.constantFrom("object", "array", "string", "integer", "null", "any");
  const key = fc.constantFrom("a", "b", "constructor", "type");
  const value = fc.constantFrom("a", "", 1, 0.5, null, true, {}, []);
  const { node } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, fc.constantFrom(true, {}, text, { $ref: "#" }), tie("node"));
    const list = fc.array(inner, { maxLength: 2 });
    const keywords = fc.oneof(
      fc.record({ type: fc.oneof(type, fc.array(type, { maxLength: 2 })) }),
      fc.record({ properties: fc.dictionary(key, inner, { maxKeys: 2 }) }),
      fc.record({ required: fc.oneof(fc.array(key, { maxLength: 2 }), value) }),
      fc.record({ items: fc.oneof(inner, list) }),
      fc.record({ enum: fc.array(value, { maxLength: 2 }) }),
      fc.record({ const: value }),
      fc.dictionary(fc.constantFrom("anyOf", "oneOf", "allOf"), list, { maxKeys: 1 }),
    );
    return { node: fc.array(keywords, { maxLength: 4 }).map((parts) => Object.assign({}, ...parts)) };
  });
  fc.assert(
    fc.property(node, node, (top, property) => {
      const schema = JSON.parse(JSON.stringify({ ...top, type: "object", properties: { a: property } }));
      checkOpenAiTool("t", adapted(schema, "json"));
      checkClaudeTool("t", adapted(schema, "anthropic"));
      checkGoogleTool(adapted(schema, "google"));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
