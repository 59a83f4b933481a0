import { expect, test } from "vitest";
import { freshScope, unlogged } from "../../../test/support/scope.js";
import { defaultSettings } from "../../config/defaults.js";
import { redactor } from "../../config/environment.js";
import type { JsonObject } from "../../types/json.js";
import { parseArgs } from "../arguments.js";
import type { Tool } from "../tool.js";
import { workspaceTools } from "../workspace-tools.js";

const [ONE, TWO] = ["dummy-$&-4711", "dummy-(two)-4712"];
const PEM = `-----BEGIN DUMMY-----\n${"dummy4713".repeat(4)}\n${"dummy4714".repeat(4)}\n-----END DUMMY-----`;
const DOTENV = `PORT=1\nA=${ONE}\nB=${TWO}\n`;
const YAML = `dev:\n  token: ${ONE}\nlive:\n  token: ${TWO}\n`;

function withFile(content: string) {
  const { scope, text } = freshScope({ a: content });
  scope.redact = redactor({ A_TOKEN: ONE, B_TOKEN: TWO, PRIVATE_KEY: PEM }, defaultSettings({}));
  const context = { callKey: "1", scope, processes: unlogged, signal: new AbortController().signal };
  function call(name: string, args: JsonObject = {}) {
    const tool = workspaceTools.find((each) => each.name === name) as Tool;
    return tool.run(parseArgs(tool, { path: "a", ...args }), context);
  }
  return { call, now: () => text("a") };
}

test.each([DOTENV, YAML, `\uFEFF${DOTENV.replaceAll("\n", "\r\n")}`, `é ${ONE} [redacted] ${TWO}\n`, `${PEM}\n`])(
  "%j is the same after it is read and written back",
  async (content) => {
    const { call, now } = withFile(content);
    const shown = await call("read");
    expect(shown).not.toContain("471");
    expect(shown).toContain("hides a secret");
    await call("write", { content: shown.replace(/[^\n]*$/, "").replace(/^\d+\t/gm, "") });
    expect(now()).toBe(content);
  },
);

test.each([
  ["B=[redacted] # moved\nPORT=2\n  A=[redacted]\n", `B=${TWO} # moved\nPORT=2\n  A=${ONE}\n`],
  ["B=[redacted]\n", `B=${TWO}\n`],
  ["# [redacted] is a word\nA=[redacted]\nB=[redacted]\n", `# [redacted] is a word\nA=${ONE}\nB=${TWO}\n`],
])("write keeps each secret with its name in %j", async (content, expected) => {
  const { call, now } = withFile(DOTENV);
  await call("write", { content });
  expect(now()).toBe(expected);
});

test.each([
  ["PORT=1\nA=[redacted]", "PORT=2\nA=[redacted]", `PORT=2\nA=${ONE}\nB=${TWO}\n`],
  ["B=[redacted]", "B=[redacted]\nC=3", `${DOTENV}C=3\n`],
  ["A=[redacted]", "A=$A_TOKEN", `PORT=1\nA=$A_TOKEN\nB=${TWO}\n`],
])("edit finds %j, and shows no secret", async (old_text, new_text, expected) => {
  const { call, now } = withFile(DOTENV);
  expect(await call("edit", { old_text, new_text })).not.toContain("471");
  expect(now()).toBe(expected);
});

test.each<[string, string, JsonObject, string]>([
  [DOTENV, "write", { content: "C=[redacted]\nB=[redacted]\n" }, "unclear where"],
  [YAML, "write", { content: "live:\n  token: [redacted]\ndev:\n  token: [redacted]\n" }, "unclear where"],
  [DOTENV, "edit", { old_text: "A=[redacted]", new_text: "# It was [redacted]" }, "unclear where"],
  [YAML, "edit", { old_text: "token: [redacted]", new_text: "token: none" }, "different secrets"],
  [DOTENV, "edit", { old_text: "A = [redacted]", new_text: "" }, "2\tA=[redacted]"],
])("in %j, %s %j is refused rather than guessed at", async (content, tool, args, said) => {
  const { call, now } = withFile(content);
  await expect(call(tool, args)).rejects.toThrow(said);
  expect(now()).toBe(content);
});

test("a long line is masked before it is cut", async () => {
  const { call } = withFile(`${"x".repeat(388)}${TWO}yyyyyyyy\n`);
  expect(await call("grep", { pattern: "x" })).not.toContain("dummy");
});
