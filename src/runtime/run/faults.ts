import { backOff, haltJob } from "../../kernel/commands/faults.js";
import { takeIn } from "../../kernel/commands/messages.js";
import type { Ending } from "../../kernel/commands/runs.js";
import { giveUp } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import { messageOf } from "../../nouns/refusal.js";
import { RunFault } from "../../runners/runner.js";
import type { Host } from "../host.js";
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
  host: Host,
  lease: Lease,
  error: unknown,
  provider: string | undefined,
  redact: Stage["redact"],
): Promise<Ending> {
  const reason = redact(messageOf(error));
  const remedy = remedyFor(error);
  return lease.act(async (tx, acting) => {
    if (remedy.kind === "person") return { wait: haltJob(tx, reason) };
    if (remedy.kind === "retry") {
      return { wait: backOff(tx, acting, { reason, provider, afterMs: remedy.afterMs, jitter: host.random() }) };
    }
    if (!acting.task) {
      tx.emit({ type: "job.notice", text: `"${acting.member.name}" could not go on: ${reason}` });
      // Left unread, its mail would wake it again at once, and to the same end.
      const { text, messages } = mailOf(await unreadMessages(tx, acting.member));
      if (text) takeIn(tx, acting.member, text, messages);
    }
    await giveUp(tx, acting, remedy.code, reason);
    return {};
  });
}

export function endingOfCut({ cut }: Lease): Ending {
  if (cut?.by === "store") return {};
  return { reason: cut?.by === "closing" ? "parked" : "lost" };
}
