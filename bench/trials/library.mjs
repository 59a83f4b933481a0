// Muster as a library.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { openMuster } from "../../dist/index.js";
import { measure, megabytesOf } from "../meter.mjs";
import { COMPLETE, modelObject } from "../model.mjs";
import { planOf, RESULT, toolResult } from "../shapes.mjs";
import { measureGraph, pause, WARM_UP } from "./graph.mjs";

export async function graph({ dir, home, env, ...options }) {
  let durations;
  const work = async ({ name }) => {
    await pause(durations.get(name));
    return { summary: RESULT };
  };
  const database = { MUSTER_DATABASE_URL: options.postgres?.url };
  const muster = await openMuster({ dir, home, env: { ...env, ...database }, runners: { work } });
  const figures = await measureGraph(options, async (tasks) => {
    durations = new Map(tasks.map(({ name, ms }) => [name, ms]));
    const job = await muster.start({ plan: planOf(tasks, "work") });
    return (await job.result()).tasks.filter(({ kind, status }) => kind === "team" && status === "completed").length;
  });
  await muster.close();
  return figures;
}

export async function agent({ dir, home, env, steps }) {
  const lookUp = {
    description: "Look up a page.",
    inputSchema: z.object({ page: z.number() }),
    effect: "read",
    execute: ({ page }) => toolResult(page),
  };
  // The window holds the whole conversation, since the peer does not compact either.
  const script = { api: "openai-chat", baseUrl: "http://127.0.0.1", contextWindow: 1_000_000 };
  async function run(steps, home) {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, "config.yaml"), JSON.stringify({ providers: { script } }));
    const model = modelObject((_, page) => (page < steps - 1 ? { name: "look_up", args: { page } } : COMPLETE));
    const muster = await openMuster({ dir, home, env, model, tools: { look_up: lookUp } });
    const figures = await measure(steps, async () => {
      const { status, runs } = await (await muster.start({ goal: "Read every page." })).result();
      assert.deepEqual([status, runs[0].steps], ["completed", steps]);
    });
    await muster.close();
    return { ...figures, megabytes: megabytesOf(join(home, "muster.db")) };
  }
  await run(WARM_UP, join(home, "warm-up"));
  return run(steps, home);
}
