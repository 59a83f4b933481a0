import { allMessages, lastEndedRuns } from "../../kernel/queries/mail.js";
import { allMembers } from "../../kernel/queries/members.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { MemberRow, MessageRow, RunRow } from "../../store/schema.js";

/** The text of each inbox's file, by the file's name. A subagent or reviewer has one only once it has had mail. */
export async function inboxFiles(tx: JobTransaction): Promise<Map<string, string>> {
  const inboxes = new Map<number, object[]>();
  for (const message of await allMessages(tx)) {
    const inbox = inboxes.get(message.toId) ?? [];
    inboxes.set(message.toId, inbox);
    inbox.push(messageRecord(message));
  }
  const lastRuns = new Map((await lastEndedRuns(tx)).map((run) => [run.memberId, run]));

  const files = new Map<string, string>();
  for (const member of await allMembers(tx)) {
    const isInTeam = member.role === "teammate" || (member.role === "lead" && tx.job.setup.led);
    if (!isInTeam && !inboxes.has(member.id)) continue;
    const lastRun = lastRuns.get(member.id);
    const records = [...(inboxes.get(member.id) ?? []), ...(lastRun ? [idleRecord(member, lastRun)] : [])];
    files.set(fileNameOf(member), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }
  return files;
}

function messageRecord({ id, sender, text, createdAt, consumedBy }: MessageRow): object {
  return { type: "message", id, from: sender, text, at: createdAt, consumed: consumedBy !== null, consumedBy };
}

function idleRecord({ runId, wait, turn }: MemberRow, { finishReason, endedAt }: RunRow): object {
  const waitingFor = wait ?? (turn.replyFrom === null ? null : { kind: "reply", from: turn.replyFrom });
  return { type: "idle", reason: finishReason, at: endedAt, waitingFor, wokenSince: runId !== null };
}

/** A name may hold anything, slashes too. One that has to be altered gets the member's number, to stay distinct. */
function fileNameOf({ id, name }: MemberRow): string {
  const safe = [...name.replace(/[^\p{L}\p{M}\p{N}_-]/gu, "_")].slice(0, 48).join("");
  return `${safe === name ? name : `${safe}.${id}`}.jsonl`;
}
