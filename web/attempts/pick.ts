import type { Delivery, Job, Task } from "../../src/server/wire";

export function hasAttempts({ tasks }: Job): boolean {
  return tasks.some(({ apart }) => apart);
}

/** Which attempt became the job's result, and why. */
export function pickOf({ tasks }: Job): Delivery["picked"] {
  return tasks[0]?.deliveries.find(({ picked }) => picked)?.picked;
}

/** The profile, the outside agent or the model that a task's member runs as. */
export function contenderOf({ members }: Job, { owner }: Task): string {
  const { profile = "", runner, model } = members.find(({ name }) => name === owner) ?? {};
  const way = runner === "model" ? model : runner;
  return profile === "default" || profile === way ? (way ?? profile) : `${profile} (${way})`;
}
