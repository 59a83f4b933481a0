import { expect, test } from "vitest";
import { memoryRun } from "../../../test/support/model-run.js";
import { checkModel, resolveModel } from "./model-name.js";
import { modelRunner } from "./runner.js";
import type { ModelSettings } from "./target.js";

const settings: ModelSettings = {
  providers: { router: { api: "openai-chat", apiKeyEnv: "KEY" }, local: { api: "openai-chat" } },
  prices: {},
};

test("an id may hold slashes, and letter case or a stray line end changes nothing", () => {
  expect(resolveModel("Router/acme/Big:free", settings, { KEY: "dummy\r\n" })).toMatchObject({
    provider: "router",
    id: "acme/Big:free",
    key: "dummy",
  });
  expect(resolveModel("local/m", settings, {}).key).toBe("");
});

test.each([
  ["sonnet", "k", "bad_model", /provider\/id.*router, local/],
  ["local/", "k", "bad_model", /provider\/id/],
  ["/m", "k", "bad_model", /provider\/id/],
  ["constructor/m", "k", "unknown_provider", /"constructor".*router, local.*config\.yaml/],
  ["router/m", " ", "missing_key", /Set KEY/],
  ["router/m", "“k”", "bad_key", /KEY holds/],
])("%s with the key %j is refused as %s", (name, KEY, code, message) => {
  expect(() => checkModel(name, settings, { KEY })).toThrow(
    expect.objectContaining({ name: "Refusal", code, message: expect.stringMatching(message) }),
  );
});

test("a run whose key has gone waits for a person", async () => {
  const runner = modelRunner({ model: "router/m", settings, env: {} });

  expect(runner.provider).toBe("router");
  await expect(runner.run(memoryRun().run)).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringMatching(/Set KEY/),
  });
});
