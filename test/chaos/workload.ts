import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { member } from "../support/cli.js";
import { call, complete, type ModelRequest, type Script, send, write } from "../support/model.js";

export const NOTE = "A note for the second.";

export const outputOf = (jobId: string) => `out/${jobId}.txt`;

const team = (writes: boolean) => [
  member("first"),
  member("second", { depends_on: ["first"] }),
  member("last", { depends_on: ["first", "second"], roots: writes ? ["out"] : [] }),
];

export const RACE = "Race.";
const FIRST_WORDS = "Say hello.";

/**
 * Of ten jobs, one has a lead that writes in the shared directory, one writes in a worktree, one is a race of two
 * attempts, one is a conversation, and the rest are teams that only read.
 */
export function requestFor(index: number): [path: string, body: object] {
  if (index % 10 === 0) return ["/jobs", { goal: "Lead a team." }];
  if (index % 10 === 3) return ["/jobs", { goal: RACE, attempts: 2, checks: ["test -d out"] }];
  if (index % 10 === 7) return ["/conversations", { goal: FIRST_WORDS }];
  const writes = index % 10 === 5;
  const plan = { goal: "Do it all.", lead: false, members: team(writes) };
  return ["/jobs", { plan, ...(writes && { isolation: "worktree" }) }];
}

/** Whose work a job's file holds. */
const contentOf = (jobId: string, name: string) => (name.startsWith("attempt") ? name : jobId);

function reply({ member: name, step, text, results, headers, body }: ModelRequest) {
  const jobId = String(headers["x-muster-job"]);
  if (JSON.stringify(body.messages.at(-1)).includes("You hold no task now")) return "Noted.";
  const isWritten = /^(Created|Replaced)/.test(results);
  // A write that a crash cut is answered "outcome unknown", and is made again.
  const writing = write(outputOf(jobId), contentOf(jobId, name));
  if (text.includes(FIRST_WORDS)) return !text.includes(NOTE) ? "Hello." : isWritten ? "Written." : writing;
  if (name === "lead") {
    if (step === 0) return call("team_create", { members: team(true) });
    return text.includes("every task is delivered") ? complete("Led.") : "I will wait.";
  }
  if (name === "first" && step === 0) return send("second", NOTE);
  if (!text.includes("where you may write")) return complete("Read.");
  return isWritten ? complete("Written.", [outputOf(jobId)]) : writing;
}

/** Tells of each request before it is answered. */
export const calls = new EventEmitter();

/** Each reply takes a while, so that faults find runs under way. */
export const script: Script = {
  "*"(request) {
    calls.emit("call");
    return sleep(Math.random() * 500).then(() => reply(request));
  },
};
