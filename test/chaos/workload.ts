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

/** Of ten jobs, one has a lead that writes in the shared directory, one writes in a worktree, and the rest only read. */
export function requestFor(index: number) {
  if (index % 10 === 0) return { goal: "Lead a team." };
  const writes = index % 10 === 5;
  return { plan: { goal: "Do it all.", lead: false, members: team(writes) }, ...(writes && { isolation: "worktree" }) };
}

function reply({ member: name, step, text, results, headers, body }: ModelRequest) {
  const jobId = String(headers["x-muster-job"]);
  if (JSON.stringify(body.messages.at(-1)).includes("You hold no task now")) return "Noted.";
  if (name === "lead") {
    if (step === 0) return call("team_create", { members: team(true) });
    return text.includes("every task is delivered") ? complete("Led.") : "I will wait.";
  }
  if (name === "first" && step === 0) return send("second", NOTE);
  if (!text.includes("where you may write")) return complete("Read.");
  // A write that a crash cut is answered "outcome unknown", and is made again.
  return /^(Created|Replaced)/.test(results) ? complete("Written.", [outputOf(jobId)]) : write(outputOf(jobId), jobId);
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
