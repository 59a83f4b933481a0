import type { Project } from "../config/project.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { WaitingFor } from "../types/task.js";

/** The providers that have asked this process for a rest, so that all its jobs hold back together. */
export class HoldBacks {
  private readonly holds = new Map<string, { at: number; reason: string; since: number }>();

  note(project: Project, provider: string | undefined, wait: WaitingFor | undefined, now: number): void {
    if (provider === undefined || wait?.kind !== "retry") return;
    const key = keyOf(project, provider);
    if (wait.at > (this.holds.get(key)?.at ?? 0)) this.holds.set(key, { at: wait.at, reason: wait.reason, since: now });
  }

  /** Gives a function that makes a job share what other jobs were told, unless a person has since asked for a try. */
  check(project: Project, provider: string | undefined): (tx: JobTransaction) => void {
    return (tx) => {
      if (provider === undefined) return;
      const key = keyOf(project, provider);
      const [hold, own] = [this.holds.get(key), tx.job.backoffs[provider]];
      if (!hold) return;
      const { at, reason, since } = hold;
      if (at <= tx.now || (own?.lifted && own.at >= since)) this.holds.delete(key);
      else if (at > (own?.at ?? 0)) tx.updateJob({ backoffs: { ...tx.job.backoffs, [provider]: { at, reason } } });
    };
  }
}

/** Two projects may give one name to different servers. */
function keyOf({ settings }: Project, provider: string): string {
  const { baseUrl, apiKeyEnv } = settings.providers[provider] ?? {};
  return JSON.stringify([provider, baseUrl, apiKeyEnv]);
}
