import { recordPullAction } from "../kernel/commands/job.js";
import type { Command } from "../kernel/kernel.js";
import type { Context } from "../runtime/context.js";
import { readPullRequest } from "../runtime/pull-requests.js";
import type { Publication, PullRequestRow } from "../store/pull-request-schema.js";
import { updateRow } from "../store/statement.js";
import type { PullAction } from "../types/event.js";
import type { Owner } from "./work.js";

/** Longer than any one request to a forge may take, so a holder that was frozen has given its request up by then. */
const LEASE_MS = 120_000;

/** Another process has taken the pull request over, or a person has taken back what this look was for. */
export class ClaimLost extends Error {}

interface Change {
  /** What is logged. */
  action?: PullAction;
  reason?: string;
  /** Part of the same command. */
  also?(command: Command, row: PullRequestRow): Promise<void> | void;
}

export function isFree({ holder }: PullRequestRow, now: number, { isGone }: Context): boolean {
  return holder === null || holder.until <= now || isGone(holder.node);
}

/** One process's sole right to act on a pull request, for one look. Each of its writes proves that it still has that. */
export class Claim {
  private readonly heart = setInterval(() => this.save({}).catch(() => {}), LEASE_MS / 4).unref();
  /** How often a look had been asked for as this one began. */
  private readonly asked: number;

  private constructor(
    private readonly context: Context,
    readonly owner: Owner,
    public row: PullRequestRow,
  ) {
    this.asked = row.asked;
  }

  /** `null` if it is not due, or another process has it. */
  static async take(context: Context, owner: Owner, seen: PullRequestRow): Promise<Claim | null> {
    const taken = await locked(context, owner, seen, async ({ session }, row) => {
      if (row.dueAt === null || row.dueAt > session.now || !isFree(row, session.now, context)) return null;
      const holder = { node: context.node, claim: context.newId(), until: session.now + LEASE_MS };
      await updateRow(session, "pullRequests", Object.assign(row, { holder }), ["holder"]);
      return row;
    });
    return taken && new Claim(context, owner, taken);
  }

  get body(): Publication {
    return this.row.body;
  }

  /** Comes before each effect on the forge. */
  async proceed(patch: Publication = {}): Promise<void> {
    await this.save(patch);
    if (!this.body.wanted && !this.body.watch) throw new ClaimLost();
  }

  async save(patch: Publication, { action, reason, also }: Change = {}): Promise<void> {
    this.row = await locked(this.context, this.owner, this.row, async (command, row) => {
      if (!row.holder || row.holder.claim !== this.row.holder?.claim) throw new ClaimLost();
      // What someone has asked for during this look is for the next one.
      const { wanted, watch, stopped } = row.body;
      row.body = { ...row.body, ...patch, ...(row.asked !== this.asked && { wanted, watch, stopped }) };
      row.holder.until = command.session.now + LEASE_MS;
      await also?.(command, row);
      await updateRow(command.session, "pullRequests", row, ["body", "holder", "dueAt"]);
      if (!action) return row;
      recordPullAction(await command.job(row.jobId), action, row.body.pull ?? null, reason ?? null);
      await this.owner.changed(command, row, action, reason ?? null);
      return row;
    });
  }

  /** Ends the look, and sets the timer for the next one. With `null` there is none until someone asks. */
  async release(afterMs: number | null, patch: Publication, change?: Change): Promise<void> {
    try {
      await this.save(patch, {
        ...change,
        also: ({ session }, row) => {
          if (row.asked === this.asked) row.dueAt = afterMs === null ? null : Math.ceil(session.now + afterMs);
          row.holder = null;
        },
      });
    } finally {
      clearInterval(this.heart);
    }
  }
}

/** The row's job stands for it, so whoever holds that lock may change the row. */
function locked<T>(
  { kernel }: Context,
  owner: Owner,
  seen: PullRequestRow,
  work: (command: Command, row: PullRequestRow) => Promise<T>,
): Promise<T> {
  return kernel.transact(async (command) => {
    await owner.lock?.(command, seen);
    await command.job(seen.jobId);
    const row = await readPullRequest(command.session, seen.id);
    if (!row) throw new ClaimLost();
    return work(command, row);
  });
}
