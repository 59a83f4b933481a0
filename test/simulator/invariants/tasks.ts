import type { TaskRow } from "../../../src/store/schema.js";
import type { Book, Change } from "../ledger.js";
import { world } from "../world.js";

export const isOver = ({ status }: TaskRow) => status === "completed" || status === "failed" || status === "cancelled";

export function dependenciesOf({ dependencies, tasks }: Book, { id }: TaskRow): TaskRow[] {
  return dependencies.filter(({ taskId }) => taskId === id).map(({ onId }) => tasks[onId - 1] as TaskRow);
}

export function checkTasks({ before, after }: Change): void {
  if (after.tasks === before?.tasks && after.members === before.members) return;
  for (const task of after.tasks) {
    const { name, status, kind } = task;
    const [old, parent] = [before?.tasks[task.id - 1], after.tasks[(task.parentId ?? 0) - 1]];
    const inputs = dependenciesOf(after, task);
    const unmet = inputs.filter((input) => input.status !== "completed");

    const DEPENDENCY = "no task starts on an unmet dependency";
    if (/claimable|in_progress|completed/.test(status))
      world.expect(unmet.length === 0, DEPENDENCY, `"${name}" is ${status} before "${unmet[0]?.name}"`);
    const outdated = /in_progress|completed/.test(status) && inputs.find((on) => task.inputs[on.name] !== on.version);
    world.expect(!outdated, DEPENDENCY, `"${name}" is ${status} on an old version of an input`);
    world.expect(task.unmet === unmet.length, DEPENDENCY, `"${name}" counts ${task.unmet} of ${unmet.length}`);

    const CANCELLED = "cancelled stays cancelled";
    // A person may give a job that has ended more work.
    const isContinued = kind === "root" && before?.job.endedAt !== null;
    if (old?.status === "cancelled" && !isContinued)
      world.expect(status === "cancelled", CANCELLED, `"${name}" became ${status}`);
    if (parent && isOver(parent))
      world.expect(!/claimable|in_progress/.test(status), CANCELLED, `"${name}" is ${status} under a task that ended`);

    // No runner here has faults of its own, so this would be the host's or the store's.
    world.expect(task.failure?.code !== "runner_error", "a crash loses nothing", `"${name}": ${task.failure?.message}`);

    const owner = after.members[(task.ownerId ?? 0) - 1];
    const isHeld = owner?.taskId === task.id;
    world.expect(isHeld === (status === "in_progress"), "one owner a task", `"${name}" is ${status}, held: ${isHeld}`);
  }
}

/** Whether a file was written in the present turn, and not taken back by stopping a subagent. */
function hasWritten({ events }: Change["after"]): boolean {
  const turn = events.slice(events.findLastIndex(({ body }) => body.type === "turn.started") + 1);
  const tools = turn.flatMap(({ body }) => (body.type === "step.result" && !body.isError ? body.tool : []));
  return tools.lastIndexOf("write") > tools.lastIndexOf("task_stop");
}

export function checkDeliveries({ before, after }: Change): void {
  const { deliveries, tasks } = after;
  for (const { id, taskId, delivery } of deliveries.slice(before?.deliveries.length ?? 0)) {
    if (delivery.verdict !== "accepted") continue;
    const task = tasks[taskId - 1] as TaskRow;
    const twin = deliveries.find(
      (other) =>
        other.id < id &&
        other.taskId === taskId &&
        other.delivery.verdict === "accepted" &&
        other.delivery.version === delivery.version,
    );
    const isCurrent = before?.tasks[taskId - 1]?.status === "in_progress" && delivery.version === task.version;
    world.expect(!twin && isCurrent, "one accepted delivery a version", `"${task.name}" v${delivery.version}`);

    const passed = delivery.checks.filter((check) => check.passed).map(({ command }) => command);
    const isAnswer = after.job.setup.conversation && task.kind === "root" && !delivery.checked && !hasWritten(after);
    const isChecked = isAnswer || task.assignment.checks.every(({ command }) => passed.includes(command));
    const isReviewed = (task.assignment.risk !== "D3" && delivery.risk !== "D3") || delivery.review?.accept;
    world.expect(isChecked && isReviewed, "done means checked", `"${task.name}" was accepted without its evidence`);
    const open = tasks.find((child) => child.parentId === taskId && !isOver(child));
    world.expect(!open, "done means checked", `"${task.name}" was accepted while "${open?.name}" is ${open?.status}`);
  }
  for (const { name, status, version, acceptedId } of tasks) {
    const accepted = deliveries[(acceptedId ?? 0) - 1]?.delivery;
    if (status === "completed") world.expect(accepted?.version === version, "done means checked", `"${name}" is not`);
  }
}
