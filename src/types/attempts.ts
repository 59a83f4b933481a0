import type { Delivery } from "./delivery.js";
import { contenderName } from "./profile.js";
import type { JobStatus, TaskRecord } from "./status.js";

/** Which attempt became the job's result, and why. */
export function pickOf({ tasks }: Pick<JobStatus, "tasks">): Delivery["picked"] {
  return tasks[0]?.deliveries.find(({ picked }) => picked)?.picked;
}

/** The model, agent or profile that a task's member runs as now. */
export function contenderOf({ members }: Pick<JobStatus, "members">, { owner }: TaskRecord): string {
  const member = members.find(({ name }) => name === owner);
  return member ? contenderName({ ...member, name: member.profile }) : "";
}
