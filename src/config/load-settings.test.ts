import picomatch from "picomatch";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../test/support/folders.js";
import { commandEnvironment, expandVariables, redactor } from "./environment.js";
import { resolveHome } from "./files.js";
import { loadUserSettings } from "./load-settings.js";

function load(text?: string, env = {}) {
  const home = tempFolder();
  if (text !== undefined) putFiles(home, { "config.yaml": text });
  return loadUserSettings({ home, env });
}

test("no file, an empty one and one with empty keys all give the defaults", async () => {
  const defaults = await load();
  expect(defaults).toMatchObject({ sandbox: "auto", leaseSeconds: 30, maxResumes: 3, limits: { tasks: 20_000 } });
  expect(defaults.model).toBeUndefined();
  expect(await load("# nothing\n")).toStrictEqual(defaults);
  expect(await load("model:\npermissions:\n  deny:\n")).toStrictEqual(defaults);
});

test("a key alone chooses a model", async () => {
  expect((await load(undefined, { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "k" })).model).toMatch(/^openai\/gpt/);
  expect(await load(undefined, { GEMINI_API_KEY: "k" })).toMatchObject({
    model: expect.stringMatching(/^google\//),
    providers: { google: { apiKeyEnv: "GEMINI_API_KEY" } },
  });
});

test("the environment beats the file, which adds to a built-in provider", async () => {
  const text = "model: a/b\ndatabase: postgres://file\nsandbox: off\nproviders: {ollama: {contextWindow: 9}}";
  expect(await load(text, { MUSTER_MODEL: "c/d", MUSTER_DATABASE_URL: "postgres://env" })).toMatchObject({
    model: "c/d",
    database: "postgres://env",
    sandbox: "off",
    providers: { ollama: { api: "openai-chat", contextWindow: 9 } },
  });
});

test.each([
  ["OLLAMA_HOST", "box", "ollama", "http://box:11434/v1"],
  ["OLLAMA_HOST", ":9", "ollama", "http://127.0.0.1:9/v1"],
  ["OLLAMA_HOST", "[::1]", "ollama", "http://[::1]:11434/v1"],
  ["OLLAMA_HOST", "https://box/", "ollama", "https://box/v1"],
  ["ANTHROPIC_BASE_URL", "http://box/claude", "anthropic", "http://box/claude/v1"],
  ["ANTHROPIC_BASE_URL", "http://box/v1/", "anthropic", "http://box/v1"],
  ["OPENAI_BASE_URL", "http://box/api", "openai", "http://box/api"],
])("%s=%s sets the address", async (name, value, provider, url) => {
  expect((await load(undefined, { [name]: value })).providers[provider]?.baseUrl).toBe(url);
});

test.each([
  ["\npermisions: {}", /config\.yaml:2:1: unknown key "permisions" \(did you mean "permissions"/],
  ["limits:\n  steps: many", /config\.yaml:2:3: limits\.steps: expected a number/],
  ["permissions:\n  deny:\n    - Bash(rm *", /config\.yaml:3:7: .*not a permission rule/],
  ["providers:\n  mine: {baseUrl: 'http://box'}", /config\.yaml:2:3: .*Add api/],
  ["providers:\n  openai: {apiKeyEnv: sk-pasted}", /^(?!.*sk-pasted).*name of the variable/],
  ["model: sonnet", /provider\/id/],
])("%j is refused with its line and a remedy", async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});

test("the default review paths catch sensitive files and no look-alikes", async () => {
  const needsReview = picomatch((await load()).reviewPaths, { dot: true });
  const sensitive = ["src/auth/login.js", "auth.ts", "lib/authService.ts", "app/user_auth.py", "db/migrations/1.sql"];
  sensitive.push(".env", "api/.env.local", ".github/workflows/ci.yml", "Dockerfile", "ops/main.tf", ".releaserc.json");
  const ordinary = ["src/author.js", "src/Authors/list.js", "docs/note.md", "src/environment.ts", "AUTHORS"];
  expect([...sensitive, ...ordinary].filter((path) => needsReview(path))).toEqual(sensitive);
});

test("the home comes from the environment that was passed", () => {
  expect(resolveHome({ HOME: "/u", MUSTER_HOME: "/m" }, "/given")).toBe("/given");
  expect(resolveHome({ HOME: "/u", MUSTER_HOME: "~/m" })).toBe("/u/m");
  expect(resolveHome({ HOME: "/u", XDG_DATA_HOME: "/x" })).toBe("/x/muster");
  expect(resolveHome({ HOME: "/u", MUSTER_HOME: "" })).toMatch(/^\/u\/.+\/muster$/);
});

test("commands get no keys, and text shows none", async () => {
  const kept = { PATH: "/usr/bin", MUSTER_HOME: "/state/of/muster" };
  const env = {
    ...kept,
    LOCAL: "local-key",
    GEMINI_API_KEY: "local-key-and-more",
    GROQ_API_KEY: "short",
    MUSTER_TOKEN: "run-token",
    DATABASE_URL: "postgres://store",
  };
  const settings = await load("database: postgres://store\nproviders: {p: {api: google, apiKeyEnv: LOCAL}}", env);
  expect(commandEnvironment(env, settings)).toEqual(kept);
  expect(redactor(env, settings)("local-key-and-more local-key postgres://store short /usr/bin")).toBe(
    "[redacted] [redacted] [redacted] short /usr/bin",
  );
});

test("a variable that carries a credential into a header is hidden too", async () => {
  const env = { GATEWAY: "a-long-credential", PROJECT: "a-long-project" };
  const headers = { authorization: `Bearer \${GATEWAY}`, "x-project": `\${PROJECT}` };
  const settings = await load(JSON.stringify({ providers: { google: { headers } } }), env);
  expect(commandEnvironment(env, settings)).toEqual({ PROJECT: env.PROJECT });
  expect(redactor(env, settings)(env.GATEWAY)).toBe("[redacted]");
});

test.each(["openrouter", "deepseek", "mistral"])("a key for %s alone is enough to choose a model", async (name) => {
  const { model } = await load("", { [`${name.toUpperCase()}_API_KEY`]: "dummy" });
  expect(model?.split("/")[0]).toBe(name);
});

test("variables expand once, and an unset one is named", () => {
  expect(expandVariables(`\${A} \${B:-b} \${C:-} $A`, { A: `$& \${B}`, B: "" })).toBe(`$& \${B} b  $A`);
  expect(() => expandVariables(`\${GONE}`, {})).toThrow(/GONE is not set/);
});
