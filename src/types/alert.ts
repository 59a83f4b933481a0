import type { EventBody } from "./event.js";
import { head } from "./text.js";

/** Why a job is paused once a person has cut its step short. */
export const HALTED_BY_PERSON = "You interrupted it. Say what to do instead, or resume it.";

/** What a person who is not looking should be told. */
export interface Alert {
  kind: "approval" | "question" | "paused" | "finished";
  message: string;
}

const CHARS = 200;

/** The alerts among one command's events. A request that the same command decided needs nobody. */
export function alertsIn<Event extends { body: EventBody }>(events: readonly Event[]): (Alert & { event: Event })[] {
  const isDecided = (id: string): boolean =>
    events.some(({ body }) => body.type === "approval.decided" && body.id === id);
  return events.flatMap((event) => {
    const alert = event.body.type === "approval.requested" && isDecided(event.body.id) ? null : alertOf(event.body);
    return alert ? [{ ...alert, event }] : [];
  });
}

/** `null` unless the event means that the job needs a person, or has ended. */
export function alertOf(event: EventBody): Alert | null {
  if (event.type === "approval.requested") {
    const { member, tool, reason } = event;
    if (tool === "ask_user") return { kind: "question", message: `${member} asks: ${head(reason, CHARS)}` };
    if (tool === "pick") return { kind: "approval", message: head(reason, CHARS) };
    return { kind: "approval", message: `${member} asks for your approval to use ${tool}.` };
  }
  if (event.type === "job.paused") {
    const wait = event.waitingFor;
    // A request has had its own alert, and the person knows what they have interrupted.
    if ("id" in wait || !("reason" in wait) || wait.reason === HALTED_BY_PERSON) return null;
    return { kind: "paused", message: `The job is paused. ${head(wait.reason, CHARS)}` };
  }
  if (event.type === "pull.updated") {
    const { action, pullRequest, detail } = event;
    if (action === "stopped")
      return { kind: "paused", message: `The pull request needs you. ${head(detail ?? "", CHARS)}` };
    return action === "opened" ? { kind: "finished", message: `Its pull request is open: ${pullRequest?.url}` } : null;
  }
  if (event.type !== "job.finished") return null;
  const outcome = event.status === "cancelled" ? "was cancelled" : `has ${event.status}`;
  const what = event.turn ? `Turn ${event.turn.number}` : "The job";
  return { kind: "finished", message: `${what} ${outcome}. ${head(event.summary ?? "", CHARS)}`.trim() };
}
