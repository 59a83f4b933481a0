import { realpathSync } from "node:fs";
import { commandEnvironment } from "../../config/environment.js";
import { loadProject } from "../../config/project.js";
import { type Actor, isAdmin } from "../../people/actor.js";
import type { JobRequest } from "../../protocols/protocol.js";
import type { Host } from "../../runtime/host.js";
import { decide } from "../../tools/gate.js";
import { basePolicy } from "../../tools/policy.js";
import { Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import type { Scope } from "../../workspace/paths.js";

/** Refuses a request for a job that would get round the server's own rules. */
export async function refuseLoosening(
  host: Host,
  actor: Actor,
  dir: string,
  request: Pick<JobRequest, "checks" | "plan" | "isolation">,
): Promise<void> {
  await refuseDeniedChecks(host, dir, request);
  // Members may not apply a job to the checkout, so neither may they have one write there.
  if (request.isolation !== "shared" || isAdmin(actor)) return;
  const { settings } = await loadProject({ dir, home: host.home, env: host.env });
  if (settings.isolation !== "worktree") return;
  const message =
    "This project's jobs work in worktrees. Only an admin or an owner may have one write in its checkout.";
  throw new Refusal("forbidden", message, ["isolation"]);
}

/**
 * A person's check runs without asking, so it would be a way round the server's deny rules.
 * What a rule only asks about may pass: the caller is the one who would be asked.
 */
async function refuseDeniedChecks(
  { home, env }: Host,
  dir: string,
  { checks, plan }: Pick<JobRequest, "checks" | "plan">,
): Promise<void> {
  const parts = [{ checks }, plan, ...(plan?.members ?? []), ...(plan?.tasks ?? [])];
  const commands = new Set(parts.flatMap((part) => part?.checks ?? []));
  if (commands.size === 0) return;

  const { settings } = await loadProject({ dir, home, env });
  const scope: Scope = {
    ...{ dir: realpathSync(dir), home, scratch: home, cache: home, env: commandEnvironment(env, settings) },
    ...{ policy: basePolicy(settings), outerRoots: ["."], busy: [], granted: [], readable: [] },
    commandSeconds: settings.limits.commandSeconds,
  };
  for (const command of commands) {
    const decision = await decide([{ kind: "command", command }], scope);
    if (decision.verdict !== "deny") continue;
    throw new Refusal("forbidden", `This server does not allow the check "${head(command, 80)}". ${decision.reason}`);
  }
}
