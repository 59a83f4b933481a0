import { expect, test } from "vitest";
import { serverProject } from "./support/server.js";

test("the token that a server prints expires, and one that a person makes does not", async () => {
  const { api } = await serverProject();
  await api.post("/tokens", { name: "laptop" });
  const { items } = await api.get("/tokens");
  const named = (wanted: string) => items.find(({ name }: { name: string }) => name === wanted);
  expect(named("muster serve").expiresAt - named("muster serve").createdAt).toBe(7 * 86_400_000);
  expect(named("laptop").expiresAt).toBeNull();
});

test.each([
  ["no_model", "No model is configured", { settings: { model: undefined } }],
  ["untrusted", "muster trust", { files: { "muster.yaml": 'hooks: { TaskCompleted: ["true"] }' } }],
])("a server says %s as it starts, and to whoever asks for work", async (code, advice, options) => {
  const { serve } = await serverProject({}, options);
  const log: string[] = [];
  const api = await serve({ logTo: { write: (line) => log.push(line) } });
  expect(JSON.parse(log.at(-1) ?? "").msg).toContain(advice);

  expect(await api.refusal("POST", "/jobs", { goal: "Go." })).toBe(`422 ${code}`);
  const { id } = await api.post("/agents", { name: "coder" });
  const { triggers } = await api.post("/issues", { title: "Fix login", assignee: { type: "agent", id } });
  expect(triggers).toMatchObject([{ reason: "cannot_start", message: expect.stringContaining(advice) }]);
});
