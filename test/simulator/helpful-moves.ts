import { isFinished } from "../../src/types/task.js";
import type { Call, Seat } from "./moves.js";
import { world } from "./world.js";

export function complete(): Call {
  return ["complete", { summary: `Done ${world.mark()}.`, no_changes: true }];
}

/**
 * What an agent does that wants its job to end. It cancels nothing that should be able to finish, so a task that is
 * stuck stays stuck, and shows.
 */
export function helpfulMove({ book, task, tools }: Seat): Call[] {
  if (tools.includes("verdict")) return [["verdict", { accept: true, reason: "Fine." }]];
  if (tools.includes("pick")) {
    const last = book.tasks.findLast(({ status, assignment }) => assignment.apart && status === "completed");
    return [["pick", { attempt: last?.name, reason: "Fine." }]];
  }
  if (tools.includes("squad_record")) return [["squad_record", { outcome: "no_action", reason: "Enough." }]];
  if (!task) return [];
  // Attempts that are all alike would leave nothing to pick.
  if (task.assignment.apart && task.round.steps === 0 && task.id % 3 > 0) {
    return [["write", { path: "test/a", content: `${book.job.id}:${task.ownerId}:${world.mark()}` }], complete()];
  }

  const children = book.tasks.filter(({ parentId }) => parentId === task.id);
  const unfinished = children.filter(({ status }) => !isFinished(status));
  const isServed = book.members.some(({ role, dismissed }) => role === "teammate" && !dismissed);
  const hopeless = children.filter(
    ({ kind, status, dealtWith, ownerId }) =>
      kind === "team" &&
      ((status === "failed" && !dealtWith) ||
        status === "blocked" ||
        (status === "stale" && isCutOff(book, task.id)) ||
        (!isFinished(status) && ownerId === null && !isServed)),
  );
  if (hopeless.length > 0) return [["team_replan", { cancel: hopeless.map(({ name }) => name) }]];
  if (unfinished.length === 0) return [complete()];

  const asking = book.members.filter(({ id, turn, taskId }) => turn.replyFrom && taskId && id !== task.ownerId);
  const unread = book.messages.filter(({ consumedBy }) => consumedBy === null);
  const unanswered = task.kind === "root" ? asking.filter(({ id }) => !unread.some(({ toId }) => toId === id)) : [];
  return unanswered.map(({ name }) => ["team_send_message", { to: name, text: `Go on ${world.mark()}.` }]);
}

function isCutOff({ tasks }: Seat["book"], parentId: number): boolean {
  return tasks.some((task) => task.parentId === parentId && /failed|cancelled/.test(task.status));
}
