import type { WaitingFor } from "../../types/task.js";
import type { JobTransaction } from "../transaction.js";
import type { RunState } from "./runs.js";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** After this many faults in a row, about a minute's worth, the cause is taken to need a person. */
const PATIENCE = 8;

/** No model is called until a person resumes the job. */
export function haltJob(tx: JobTransaction, reason: string): WaitingFor {
  tx.updateJob({ halt: reason });
  return { kind: "person", reason };
}

export interface TransientFault {
  reason: string;
  provider: string | undefined;
  /** How long the provider asked for, if it said. */
  afterMs: number | undefined;
  /** Between 0 and 1. */
  jitter: number;
}

/** Sets the time of a member's next try. Others on the same provider hold back until then too. */
export function backOff(tx: JobTransaction, { member }: RunState, fault: TransientFault): WaitingFor {
  const { reason, provider, afterMs, jitter } = fault;
  const retries = member.turn.retries + 1;
  if (afterMs === undefined && retries > PATIENCE) {
    tx.updateTurn(member, { retries: 0 });
    return haltJob(tx, `${reason} That was ${retries} tries in a row. Resume the job once it is mended.`);
  }
  tx.updateTurn(member, { retries });

  const backoff = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (retries - 1)) * (0.5 + jitter / 2);
  const asked = afterMs === undefined ? 0 : afterMs + jitter * FIRST_DELAY_MS;
  const earlier = provider === undefined ? 0 : (tx.job.backoffs[provider]?.at ?? 0);
  const at = Math.min(Number.MAX_SAFE_INTEGER, Math.max(earlier, Math.ceil(tx.now + Math.max(asked, backoff))));
  if (provider !== undefined) tx.updateJob({ backoffs: { ...tx.job.backoffs, [provider]: { at, reason } } });
  return { kind: "retry", at, reason };
}
