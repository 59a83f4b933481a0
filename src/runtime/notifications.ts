import { hasChanged } from "../acceptance/checks.js";
import { personEnvironment, redactor } from "../config/environment.js";
import { notice } from "../kernel/commands/messages.js";
import type { Commit } from "../kernel/kernel.js";
import { type Alert, alertsIn } from "../types/alert.js";
import { messageOf } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { runProcess } from "../workspace/process.js";
import { shellIn } from "../workspace/sandbox/sandbox.js";
import type { Context } from "./context.js";
import { projectOf } from "./project.js";
import { UNRECORDED } from "./trial.js";

/** Closing waits for a hook, so it gets little time. */
const HOOK_MS = 10_000;

/** Runs the `Notification` hooks for a command after which a job needs a person, or has ended. Nothing waits for them. */
export function notify(context: Context, { job, events }: Commit): void {
  for (const alert of alertsIn(events)) {
    const done: Promise<unknown> = runHooks(context, job, alert)
      .catch(context.warn)
      .finally(() => context.pending.delete(done));
    context.pending.add(done);
  }
}

async function runHooks(context: Context, job: Commit["job"], { kind, message }: Alert): Promise<void> {
  const { id, dir, createdAt } = job;
  // Whatever is wrong with the project's files may be the very thing that the person is to be told.
  const { settings } = await projectOf(context, dir, job.setup.trust).catch(() => context);
  const env = personEnvironment(context.env, settings);
  const input = JSON.stringify({
    ...{ hook_event_name: "Notification", session_id: id, team_name: id, cwd: dir },
    ...{ notification_type: kind, title: "Muster", message },
  });

  async function faultOf(command: string): Promise<string | null> {
    // It runs outside the sandbox, so it must still be the person's own program.
    if (await hasChanged(command, dir, dir, createdAt))
      return "was not run, as its script has changed since the job began.";
    const { signal } = new AbortController();
    const launch = { program: shellIn(env), args: ["-c", command], cwd: dir, env, processes: UNRECORDED };
    const { exitCode, stderr } = await runProcess({ ...launch, input, timeoutMs: HOOK_MS, signal });
    return exitCode === 0 ? null : `failed (exit code ${exitCode ?? "none"}). ${tail(stderr.trim(), 1000)}`;
  }

  for (const command of settings.hooks.Notification) {
    const fault = await faultOf(command).catch((error) => `could not start. ${messageOf(error)}`);
    if (fault === null) continue;
    const text = redactor(context.env, settings)(`The Notification hook \`${command}\` ${fault}`.trim());
    await context.kernel.command(id, async (tx) => notice(tx, text));
  }
}
