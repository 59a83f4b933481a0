import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "./tool.js";
import { parseArgs, specOf } from "./tool-spec.js";

const toolOf = (schema: z.ZodType) =>
  defineTool({ name: "t", description: "", schema, effect: "read", access: () => [], run: async () => "" });
const tool = toolOf(
  z.strictObject({
    name: z.string(),
    count: z.int().optional(),
    output: z.unknown().optional(),
    items: z.array(z.object({ risk: z.string().default("D1") })).optional(),
  }),
);

test("null means absent, at any depth, unless the schema takes it", () => {
  const args = { name: "a", count: null, output: null, extra: null, items: [{ risk: null }] };
  expect(parseArgs(tool, args)).toEqual({ name: "a", output: null, items: [{ risk: "D1" }] });
  expect(args.count).toBeNull();
});

test("arguments may come as text, or not at all", () => {
  expect(parseArgs(tool, '{"name": "a"}')).toEqual({ name: "a" });
  for (const nothing of ["", null]) expect(parseArgs(toolOf(z.object({})), nothing)).toEqual({});
});

test.each([
  [{ name: null }, "name: it is missing"],
  [{ name: "a", items: [{ risk: 1 }] }, "items[0].risk: Invalid input: expected string"],
  [{ name: "a", nmae: 1 }, '"nmae"'],
  ['{"name": ', "not valid JSON"],
  [[], "one JSON object that has name, count (optional)"],
])("%j is refused with the way to fix it", (args, message) => {
  expect(() => parseArgs(tool, args)).toThrow(
    expect.objectContaining({ code: "bad_arguments", message: expect.stringContaining(message) }),
  );
});

test("a spec is a plain object schema, made once", () => {
  expect(specOf(tool)).toBe(specOf(tool));
  expect(JSON.stringify(specOf(tool))).not.toMatch(/\$schema|maximum/);
  expect(specOf({ ...tool, inputSchema: {} }).inputSchema).toEqual({ type: "object", properties: {} });
});
