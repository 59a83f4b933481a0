import { expect, test } from "vitest";
import type { Profile } from "../types/profile.js";
import { defaultSettings } from "./defaults.js";
import { commandEnvironment, outsideAgentEnvironment, personEnvironment, redactor } from "./environment.js";

const settings = defaultSettings({});
const VALUE = "dummy-4711-4711";
const all = (...names: string[]) => Object.fromEntries(names.map((name) => [name, VALUE]));
const SERVICES = ["GITHUB_TOKEN", "gh_token", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AZURE_CLIENT_SECRET"];
const HARMLESS = ["AWS_REGION", "GITHUB_REPOSITORY", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "GIT_ASKPASS", "SHOP_SECRET"];
const env = all("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "MUSTER_TOKEN", ...SERVICES, ...HARMLESS);

test("agents get no key or token, and a person's commands keep those for forges and clouds", () => {
  expect(commandEnvironment({ ...env, MINE: `ghp_${"dummy".repeat(6)}` }, settings)).toEqual(all(...HARMLESS));
  expect(personEnvironment(env, settings)).toEqual(all(...SERVICES, ...HARMLESS));
});

test("env.pass lets through what it names, which is masked all the same", () => {
  const passing = { ...settings, env: { pass: ["GITHUB_TOKEN"] } };
  expect(commandEnvironment(env, passing)).toEqual(all("GITHUB_TOKEN", ...HARMLESS));
  expect(redactor(all("GITHUB_TOKEN"), passing)(VALUE)).toBe("[redacted]");
});

test.each<[Partial<Profile>, string[]]>([
  [{ runner: "claude" }, ["ANTHROPIC_API_KEY"]],
  [{ runner: "codex" }, ["OPENAI_API_KEY"]],
  [{ runner: "opencode" }, ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]],
  [{ runner: "gemini", env: { A: `\${GITHUB_TOKEN}`, B: `\${MUSTER_TOKEN}` } }, ["GITHUB_TOKEN"]],
  [
    { runner: "claude", env: { CLAUDE_CODE_USE_BEDROCK: "1" } },
    ["ANTHROPIC_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
  ],
])("the outside agent %j gets only its login", (fields, login) => {
  const profile = { name: "p", description: "", instructions: "", ...fields };
  expect(outsideAgentEnvironment(env, settings, profile)).toEqual(all(...login, ...HARMLESS));
});

test.each([
  ["SHOP_API_SECRET", VALUE],
  ["PGPASSWORD", "correcthorsebattery"],
  ["PIN_SECRET", "4711471147114711"],
  ["DB_PASS", "hunter2"],
  ["npm_config__authToken", VALUE],
  ["STRIPE_KEY", "sk_dummy_4711"],
  ["AWS_SECRET_ACCESS_KEY", `/${"DummyA1b/".repeat(4)}abc`],
  ["CHAT_WEBHOOK_URL", "https://example.com/hooks/dummy-4711-4711-4711-4711"],
])("%s=%s is masked", (name, value) => {
  expect(redactor({ [name]: value }, settings)(`a ${value} b`)).toBe("a [redacted] b");
});

test.each([
  ["SSH_AUTH_SOCK", "/tmp/ssh-a1B2c3/agent.4711"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/home/me/account.json"],
  ["OLDPWD", "/home/me/project2"],
  ["USE_TOKEN", "true"],
  ["TOKEN_LIFETIME", "86400000"],
  ["TOKENIZERS_PARALLELISM", "something"],
  ["SORT_KEY", "created_at"],
  ["GIT_AUTHOR_EMAIL", "me42@example.com"],
  ["TOKEN_URL", "https://example.com/oauth2/token"],
  ["POSTGRES_PASSWORD", "postgres"],
  ["DB_PASSWORD", "password123"],
  ["OPENAI_API_KEY", "x"],
  ["REMOTE", "ssh://git@example.com:2222/a.git"],
])("%s=%s is left alone", (name, value) => {
  expect(redactor({ [name]: value }, settings)(`${name}=${value}`)).toBe(`${name}=${value}`);
});

test.each(["delivery", "Swordfish", "4711", "ab-c"])("the password %s is masked only where it is the value", (word) => {
  const redact = redactor({ PGPASSWORD: word }, settings);
  expect([`A=1\nPGPASSWORD=${word}\n`, `{"PGPASSWORD": "${word}"}`, `${word}\n`].map(redact)).toEqual([
    "A=1\nPGPASSWORD=[redacted]\n",
    '{"PGPASSWORD": "[redacted]"}',
    "[redacted]\n",
  ]);
  const ordinary = [word, `${word}.judged`, `src\n${word}\n`, `import "./${word}.js"`, `PGPASSWORD=${word}s`];
  expect(ordinary.map(redact)).toEqual(ordinary);
});

test("a password is masked in its URL, and elsewhere unless it is a word", () => {
  const urls = { DATABASE_URL: "postgres://app:dummy%404711@db/shop", CACHE: "redis://:shop@cache" };
  expect(redactor(urls, settings)(`${urls.DATABASE_URL} dummy@4711 ${urls.CACHE} shop`)).toBe(
    "postgres://app:[redacted]@db/shop [redacted] redis://:[redacted]@cache shop",
  );
});

test("a secret of several lines is masked line by line, and in JSON", () => {
  const key = `-----BEGIN DUMMY-----\n${"dummy4711".repeat(4)}\n-----END DUMMY-----`;
  const redact = redactor({ DEPLOY_PRIVATE_KEY: key }, settings);
  expect(redact(`2\t${"dummy4711".repeat(4)}`)).toBe("2\t[redacted]");
  expect(redact(JSON.stringify(key))).toBe('"[redacted]"');
});
