import type { Project } from "../config/project.js";
import type { StepRequest } from "../kernel/commands/turns.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { WaitingFor } from "../types/task.js";

/** The providers that have asked this process for a rest, so that all its jobs hold back together. */
export class Backoffs {
  private readonly holds = new Map<string, { at: number; reason: string; since: number }>();

  note(project: Project, provider: string | undefined, wait: WaitingFor | undefined, now: number): void {
    if (provider === undefined || wait?.kind !== "retry") return;
    const key = keyOf(project, provider);
    if (wait.at > (this.holds.get(key)?.at ?? 0)) this.holds.set(key, { at: wait.at, reason: wait.reason, since: now });
  }

  /** What other jobs were told and this one has yet to learn, unless a person has since asked for a try. */
  dueIn({ job, now }: JobTransaction, project: Project, provider: string | undefined): StepRequest["backoff"] {
    if (provider === undefined) return undefined;
    const key = keyOf(project, provider);
    const [hold, own] = [this.holds.get(key), job.backoffs[provider]];
    if (!hold) return undefined;
    const { at, reason, since } = hold;
    if (at > now && !(own?.lifted && own.at >= since)) return at > (own?.at ?? 0) ? { at, reason } : undefined;
    this.holds.delete(key);
    return undefined;
  }
}

/** Two projects may give one name to different servers. */
function keyOf({ settings }: Project, provider: string): string {
  const { baseUrl, apiKeyEnv } = settings.providers[provider] ?? {};
  return JSON.stringify([provider, baseUrl, apiKeyEnv]);
}
