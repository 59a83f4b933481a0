import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { measure } from "../meter.mjs";
import { criticalPathMs, SHAPES } from "../shapes.mjs";

/** Tasks or steps that are run first and not measured: enough to load what is imported late, too few to compile it. */
export const WARM_UP = 10;

export const pause = (ms) => (ms > 0 ? sleep(ms) : undefined);

/** `run` does the tasks, and says how many were done. */
export async function measureGraph({ shape, size, postgres }, run) {
  await run(SHAPES[shape](WARM_UP));
  const tasks = SHAPES[shape](size);
  const figures = await measure(size, async () => assert.equal(await run(tasks), size), postgres);
  return { ...figures, stretch: (figures.wallMs * size) / criticalPathMs(tasks) };
}

/** For peers, whose workflows are plain code: starts each task once those before it are done. */
export async function inOrder(tasks, start) {
  const results = new Map();
  for (const { name, after, ms } of tasks) {
    const inputs = Promise.all(after.map((each) => results.get(each)));
    results.set(
      name,
      inputs.then((values) => start(ms, values)),
    );
  }
  return (await Promise.all(results.values())).length;
}
