import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../test/support/folders.js";
import { DEFAULT_LIMITS } from "./defaults.js";
import { readPlan } from "./plan.js";

function read(content: string | Uint8Array, limits = DEFAULT_LIMITS) {
  const dir = tempFolder();
  putFiles(dir, { plan: content });
  return readPlan(join(dir, "plan"), limits);
}

const YAML = "goal: Ship.\nmembers:\n  - name: a\n    depends_on: [x, y]\n";
const PLAN = { goal: "Ship.", members: [{ name: "a", depends_on: ["x", "y"] }] };

test.each([
  ["YAML", YAML],
  ["a BOM and CRLF", `\uFEFF${YAML.replaceAll("\n", "\r\n")}`],
  ["keys left empty", `---\n${YAML}    profile:\ntasks:\n`],
  ["a closing marker", `${YAML}---\n`],
  ["a list closed at the margin", "goal: Ship.\nmembers: [\n  {name: a, depends_on: [x, y]},\n]\n"],
  ["JSON with tabs", JSON.stringify(PLAN, null, "\t")],
  ["JSON with a BOM and a trailing comma", `\uFEFF${JSON.stringify(PLAN).replace(/}$/, ",}")}`],
])("reads %s", async (_, text) => {
  expect((await read(text)).plan).toStrictEqual(PLAN);
});

test("places lead back to lines, or to the nearest thing that exists", async () => {
  const { locate } = await read(YAML);
  expect(locate(["members", 0, "depends_on", 1])).toMatch(/plan:4:21$/);
  expect(locate(["members", 0, "roots"])).toMatch(/plan:3:5$/);
  expect(locate()).toMatch(/plan$/);
  expect((await read(JSON.stringify(PLAN, null, 2))).locate(["members", 0, "name"])).toMatch(/plan:5:7$/);
});

test("anchors and merge keys share an assignment", async () => {
  const { plan } = await read("goal: G\ntasks:\n- &t {name: a, goal: G, roots: [x]}\n- {name: b, <<: *t}\n");
  expect(plan.tasks?.[1]).toEqual({ name: "b", goal: "G", roots: ["x"] });
});

test("a null inside an output schema is kept", async () => {
  const { plan } = await read("goal: G\nlead:\nmembers: [{name: a, goal: G, output_schema: {const: null}}]");
  expect(plan.members?.[0]?.output_schema).toEqual({ const: null });
});

const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");

test.each<[string, string | Uint8Array, RegExp]>([
  [
    "a mistyped key",
    `${YAML}    critera: [x]\n`,
    /plan:5:5: members\[0\]: unknown key "critera" \(did you mean "criteria"/,
  ],
  ["an empty file", "", /goal: missing/],
  ["a repeated key", `${YAML}goal: Again.\n`, /plan:5:1: duplicated/],
  ["a repeated JSON key", '{"goal": "a\\"", "goal": "b"}', /plan:1:1\d: duplicated/],
  ["an unquoted colon", "goal: Fix this: now\n", /plan:1:15: .*Put quotes/],
  ["a check that YAML reads as a boolean", "goal: G\nchecks: [true]", /plan:2:10: .*Put it in quotes/],
  ["a check that would lose its !", "goal: G\nchecks:\n  - ! grep x y\n", /plan:3:\d+: .*quotes/],
  ["an unquoted glob", "goal: G\nchecks: [*.sh]", /plan:2:1\d: .*quotes/],
  ["aliases that multiply", `k0: &a0 x\n${bomb}`, /aliases expand/],
  ["an alias inside its own anchor", "goal: &a [*a]", /aliases expand/],
  ["a second document", `${YAML}---\ngoal: Other.`, /plan:6:1: a second document/],
  ["a Markdown fence", `\`\`\`yaml\n${YAML}\`\`\``, /Remove the ``` lines/],
  ["a no-break space", YAML.replace(" ", "\u00a0"), /no-break space/],
  ["a tab", YAML.replace("  -", "\t-"), /plan:3:.*not tabs/],
  ["a // comment", '// Mine\n{"goal": "G"}', /Comments start with/],
  ["UTF-16", Buffer.from(`\uFEFF${YAML}`, "utf16le"), /not UTF-8/],
])("refuses %s", async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("refuses a file that is too large, missing, or a folder", async () => {
  await expect(read(YAML, { ...DEFAULT_LIMITS, fileBytes: 10 })).rejects.toThrow(/limits\.fileBytes/);
  await expect(readPlan(join(tempFolder(), "none"), DEFAULT_LIMITS)).rejects.toThrow(/no plan file/);
  await expect(readPlan(tempFolder(), DEFAULT_LIMITS)).rejects.toThrow(/not an ordinary file/);
});
