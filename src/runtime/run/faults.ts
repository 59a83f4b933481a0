import { backOff, haltJob } from "../../kernel/commands/faults.js";
import { takeIn } from "../../kernel/commands/messages.js";
import type { Ending } from "../../kernel/commands/runs.js";
import { giveUp } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import { RunFault } from "../../runners/runner.js";
import { messageOf } from "../../types/refusal.js";
import type { Context } from "../context.js";
import type { Stage } from "./bench.js";
import type { Lease } from "./lease.js";
import { mailOf } from "./turns.js";

/** As the system, git, SQLite and PostgreSQL say it. */
const FULL_DISK = /no space left on device|disk quota exceeded|disk is full/i;

function remedyFor(error: unknown): RunFault["remedy"] {
  if (error instanceof RunFault) return error.remedy;
  // A full disk is no fault of the task's.
  return FULL_DISK.test(messageOf(error)) ? { kind: "retry" } : { kind: "fail", code: "runner_error" };
}

/** Records what a runner's fault means for its task. */
export function meet(
  context: Context,
  lease: Lease,
  error: unknown,
  provider: string | undefined,
  redact: Stage["redact"],
): Promise<Ending> {
  const reason = redact(messageOf(error));
  const remedy = remedyFor(error);
  return lease.act(async (tx, state) => {
    if (remedy.kind === "person") return { wait: haltJob(tx, reason) };
    if (remedy.kind === "retry") {
      return { wait: backOff(tx, state, { reason, provider, afterMs: remedy.afterMs, jitter: context.random() }) };
    }
    if (!state.task) {
      tx.emit({ type: "job.notice", text: `"${state.member.name}" could not go on: ${reason}` });
      // Left unread, its mail would wake it again at once, and to the same end.
      const { text, messages } = mailOf(await unreadMessages(tx, state.member));
      if (text) takeIn(tx, state.member, text, messages);
    }
    await giveUp(tx, state, remedy.code, reason);
    return {};
  });
}

export function endingOfCut({ cut }: Lease): Ending {
  if (cut?.by === "store") return {};
  return { reason: cut?.by === "closing" ? "parked" : "lost" };
}
