import { MOST_HOLDS, runHooks } from "../../acceptance/hooks.js";
import { dismiss } from "../../kernel/commands/finish.js";
import { post } from "../../kernel/commands/messages.js";
import { hasMail } from "../../kernel/queries/inbox.js";
import { poolOf } from "../../kernel/queries/pool.js";
import { claimableBy } from "../../kernel/queries/tasks.js";
import { HOST } from "../../types/name.js";
import type { Bench } from "./calls.js";

/** Lets the `TeammateIdle` hooks keep a teammate at work that is about to rest. */
export async function beforeRest(bench: Bench): Promise<void> {
  const { lease, project } = bench;
  if (project.settings.hooks.TeammateIdle.length === 0 || lease.seen.member.role !== "teammate") return;
  const rests = await lease.act(async (tx, { member }) => {
    if (member.taskId !== null || member.turn.replyFrom !== null || (await hasMail(tx, member))) return false;
    return (await (member.owned > 0 ? claimableBy(tx, member) : (await poolOf(tx)).offeredTo(member))).length === 0;
  });
  if (!rests) return;

  const { signal, processes } = lease;
  const objection = await runHooks("TeammateIdle", {}, { ...bench, signal, processes, act: (work) => lease.act(work) });
  await lease.act(async (tx, { member }) => {
    const holds = objection?.kind === "hold" ? member.turn.idleHolds + 1 : 0;
    tx.updateTurn(member, { idleHolds: holds % MOST_HOLDS });
    if (!objection) return;
    const { kind, reason } = objection;
    if (kind === "hold" && holds < MOST_HOLDS)
      return post(tx, HOST, member, `A hook keeps you from resting: ${reason}`);
    const what = kind === "hold" ? `was overruled after ${MOST_HOLDS} holds of` : "stopped";
    tx.emit({ type: "job.notice", text: `A TeammateIdle hook ${what} "${member.name}": ${reason}` });
    if (kind === "stop" && member.owned === 0) await dismiss(tx, member);
  });
}
