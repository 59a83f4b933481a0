// Run by `npm run test:local`, which installs the servers and the model.
import { describe, expect, onTestFinished, test } from "vitest";
import { cliProject } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { startLlama, startOllama, startRelay, TEMPLATES } from "./servers.mjs";

async function running<Server extends { url: string; stop(): unknown }>(starting: Promise<Server>) {
  const server = await starting;
  onTestFinished(async () => void (await server.stop()));
  return server;
}

/** A project whose model is at `url`. One named `ollama/…` is found by OLLAMA_HOST. */
async function projectAt(url: string, model = "local/smol", provider = {}) {
  const m = await cliProject({}, { files: { "a.txt": "one\n", "b.txt": "two\n" } });
  const limits = { maxOutputTokens: 40, ...provider };
  const providers = { local: { api: "openai-chat", baseUrl: `${url}/v1`, ...limits }, ollama: limits };
  putFiles(m.home, { "config.yaml": JSON.stringify({ model, providers }) });
  m.env.OLLAMA_HOST = url;
  async function says(code: number, ...args: string[]) {
    const { stdout, stderr } = await m.exits(code, ...args);
    return (stdout + stderr).replace(/\s+/g, " ");
  }
  return { ...m, says };
}

const read = (path: string) => ({ name: "read", args: { path } });
const complete = [{ name: "complete", args: { summary: "Done." } }];
/** Two calls at once, a reply that earns a reminder, and a follow-up right after a result. */
const REPLIES = [[read("a.txt"), read("b.txt")], "Both are short.", complete, [read("a.txt")], complete];

async function historyThrough(url: string, flags: string[], model?: string) {
  const relay = await running(startRelay(url, REPLIES));
  const m = await projectAt(relay.url, model);
  await m.exits(0, "run", "Read both files.", ...flags);
  await m.exits(0, "continue", "Read the first again.");

  const counts: number[] = relay.steps.map(({ tokens }) => tokens);
  console.log(
    `Tokens evaluated/sent: ${relay.steps.map((each) => `${each.evaluated ?? "?"}/${each.tokens}`).join(" ")}`,
  );
  expect(counts).toHaveLength(REPLIES.length);
  expect(counts.at(-1)).toBeGreaterThan((counts[0] ?? 0) + 100);
  return relay.refusals;
}

describe("llama-server", () => {
  test.each(Object.values(TEMPLATES))("the template %s takes calls, results and a follow-up", async (template) => {
    const { url } = await running(startLlama({ template }));
    // One template also builds its grammar from the team's tools.
    const refusals = await historyThrough(url, template === TEMPLATES.qwen3 ? [] : ["--solo"]);

    expect(refusals).toEqual(/istral/.test(template) ? [expect.stringMatching(/must alternate|length 9/)] : []);
  });

  test("a job with a model that is too small for it fails, and says why", async () => {
    const m = await projectAt((await running(startLlama({ template: TEMPLATES.qwen3 }))).url);
    await m.exits(1, "run", "Add a line to a.txt.", "--solo", "--approve", "all");

    const { status, tasks, usage } = await m.status();
    console.log(tasks[0]?.failure);
    expect([status, tasks[0]?.failure?.code]).toEqual(["failed", expect.stringMatching(/no_delivery|loop/)]);
    expect(usage.cachedTokens).toBeGreaterThan(0);
  });

  test("a template without tools pauses the job", async () => {
    const m = await projectAt((await running(startLlama())).url);
    expect(await m.says(3, "run", "Try.")).toMatch(/leaves out the tools.*--jinja/);
  });

  test("a window too small for the briefing pauses the job", async () => {
    const m = await projectAt((await running(startLlama({ template: TEMPLATES.qwen3, window: 2048 }))).url);
    expect(await m.says(3, "run", "Try.")).toMatch(/holds 2048 tokens.*--solo.*--ctx-size/);
  });

  test("doctor --live finds the window and the cache", async () => {
    const { url } = await running(startLlama({ template: TEMPLATES.qwen3, window: 4096 }));
    const relay = await running(startRelay(url, [[{ name: "ping", args: {} }], "Pong."]));
    const m = await projectAt(relay.url);
    expect(await m.says(0, "doctor", "--live")).toMatch(/ok tools.*4096 tokens, on llama-server.*ok cache/);
  });
});

describe("Ollama", () => {
  test("it takes calls, results and a follow-up, in a window above its default", async () => {
    const { url } = await running(startOllama());
    expect(await historyThrough(url, ["--solo"], "ollama/tools")).toEqual([]);
    expect(await (await fetch(`${url}/api/ps`)).json()).toMatchObject({ models: [{ context_length: 8192 }] });
  });

  test("a job with a model that is too small for it fails, and says why", async () => {
    const m = await projectAt((await running(startOllama())).url, "ollama/tools");
    await m.exits(1, "run", "Add a line to a.txt.", "--solo", "--approve", "all");

    const { status, tasks } = await m.status();
    expect([status, tasks[0]?.failure?.code]).toEqual(["failed", expect.stringMatching(/no_delivery|loop/)]);
  });

  test("a prompt that is longer than Muster estimates is refused, not cut", async () => {
    const m = await projectAt((await running(startOllama())).url, "ollama/tools", { contextWindow: 4096 });
    // Each digit is a token.
    putFiles(m.dir, { "AGENTS.md": "1234567890".repeat(400) });
    expect(await m.says(3, "run", "Try.", "--solo")).toMatch(/exceeds the context length.*ollama\.contextWindow/);
  });

  test("a model without tools, or one that is missing, pauses the job", async () => {
    const m = await projectAt((await running(startOllama())).url, "ollama/plain");
    expect(await m.says(3, "run", "Try.")).toMatch(/takes no tools.*does not support tools/);
    expect(await m.says(1, "doctor", "--live", "--model", "ollama/absent")).toMatch(/model 'absent' not found/);
  });
});
