import { redactor } from "../../config/environment.js";
import { isFolder } from "../../config/files.js";
import { type ForgeIssue, ForgeUnavailable } from "../../forge/api/forge.js";
import { printable } from "../../forge/commit-message.js";
import { standings } from "../../forge/feedback.js";
import { findOrigin, type Origin } from "../../forge/locate.js";
import { readIssue } from "../../forge/prepare.js";
import type { Context } from "../../runtime/context.js";
import type { AutopilotRow } from "../../store/squad-schema.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { head, paragraphs } from "../../types/text.js";
import { earlierRun, runAutopilot, whyBlocked } from "../autopilot-runs.js";
import { isStopped } from "../autopilots.js";
import { get, type IssueTransaction, openIssueTransaction, openView, save } from "../transaction.js";

// An autopilot's look at the forge's issues that have its label. No model is called here.

/** With no forge, its pace is not known. */
const RETRY_MS = 30_000;
const TITLE_CHARS = 199;

/** `dir` is the project's, as it was registered. */
export type LabelRule = Pick<AutopilotRow, "id" | "workspaceId"> & { dir: string };

/** Any number of nodes may do so at once. True if people have something new to see. */
export async function takeInLabelled(context: Context, { id, workspaceId, dir }: LabelRule): Promise<boolean> {
  const clone = context.cluster?.clones.get(dir) ?? dir;
  if (!isFolder(clone)) return false;
  let hasNews = false;
  const change = <T>(work: (tx: IssueTransaction, rule: AutopilotRow) => Promise<T>): Promise<T> =>
    context.kernel.transact(async (command) => {
      const tx = await openIssueTransaction(command, workspaceId, context.startJob);
      const rule = await get(tx, "autopilots", id);
      const before = { ...rule };
      const result = await work(tx, rule);
      if (rule.seq === before.seq && rule.explanation === before.explanation) return result;
      hasNews = true;
      await tx.session.announce(workspaceId, null);
      return result;
    });
  const hasRun = (key: string): Promise<boolean> =>
    context.kernel.store.read(async (session) => {
      return (await earlierRun(openView(session, workspaceId), id, { source: "label", key })) !== undefined;
    });

  async function poll(origin: Origin): Promise<void> {
    const label = await change(async (tx, rule) => {
      if (rule.pollAt === null || rule.pollAt > tx.session.now) return null;
      await save(tx, "autopilots", rule, { pollAt: Math.ceil(tx.session.now + origin.pollMs) });
      if (await isStopped(tx, rule)) return null;
      // A run that was blocked would count as the issue's one, so the issues wait instead.
      const why = await whyBlocked(tx, rule);
      await save(tx, "autopilots", rule, { explanation: why ?? undefined });
      return why ? null : rule.label;
    });
    if (label === null) return;
    const standingOf = standings(origin);
    for (const issue of await origin.forge.labelled(label)) {
      if (await hasRun(`#${issue.number}`)) continue;
      const by = await origin.forge.labeller(issue.number, label);
      const isVouchedFor = by !== null && (await standingOf(by)) !== "stranger";
      const who = printable(by ?? "someone unknown");
      // A writer may still give it the label, so this does not count as the issue's run.
      const key = isVouchedFor ? `#${issue.number}` : `#${issue.number} by ${who}`;
      if (!isVouchedFor && (await hasRun(key))) continue;
      const why = `Issue #${issue.number} got the label from ${who}, who may not write to ${origin.path}.`;
      const trigger = isVouchedFor ? { labelled: await fieldsOf(origin, issue) } : { skippedFor: why };
      await change(async (tx, rule) => {
        const isWanted = rule.enabled && rule.label === label && !(await whyBlocked(tx, rule));
        if (isWanted) await runAutopilot(tx, rule, { source: "label", key, ...trigger });
      });
    }
    await change((tx, rule) => save(tx, "autopilots", rule, { explanation: null }));
  }

  let origin: Origin | undefined;
  try {
    origin = await findOrigin(clone, context);
    await poll(origin);
  } catch (error) {
    if (context.closed.aborted) return false;
    if (!(error instanceof Refusal)) throw error;
    const message = redactor(context.env, context.settings)(messageOf(error));
    const explanation = origin?.mask(message) ?? message;
    const restMs = Math.max(origin?.pollMs ?? RETRY_MS, (error instanceof ForgeUnavailable && error.afterMs) || 0);
    await change(async (tx, rule) => {
      if (rule.pollAt === null) return;
      await save(tx, "autopilots", rule, { explanation, pollAt: Math.ceil(tx.session.now + restMs) });
    });
  }
  return hasNews;
}

async function fieldsOf(origin: Origin, issue: ForgeIssue): Promise<{ number: number; title: string; body: string }> {
  const { number, url } = issue;
  const title = head(origin.mask(printable(issue.title)).replace(/\s+/g, " ").trim(), TITLE_CHARS) || `Issue ${number}`;
  return { number, title, body: paragraphs(`From the forge: <${url}>`, await readIssue(origin, issue)) };
}
