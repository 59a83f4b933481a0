import { DBOS } from "@dbos-inc/dbos-sdk";
import { RESULT } from "../shapes.mjs";
import { measureGraph } from "./graph.mjs";

/**
 * A chain. With `unit: "workflow"` each task is a child workflow of one step, which like a task of Muster's has a
 * status of its own and can be cancelled or resumed alone. With `unit: "step"` it is only a step of the parent.
 */
export async function chain({ unit, ...options }) {
  const step = () => DBOS.runStep(async () => RESULT, { name: "work" });
  const child = DBOS.registerWorkflow(step, { name: "task" });
  async function inTurn(size) {
    const results = [];
    while (results.length < size) results.push(await (unit === "workflow" ? child(results.at(-1)) : step()));
    return results.length;
  }
  const parent = DBOS.registerWorkflow(inTurn, { name: "chain" });
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: options.postgres.url, logLevel: "error" });
  await DBOS.launch();
  const figures = await measureGraph({ ...options, shape: "chain" }, (tasks) => parent(tasks.length));
  await DBOS.shutdown();
  return figures;
}
