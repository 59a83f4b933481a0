import type { MemberRow, TaskRow } from "../../store/schema.js";
import { type Builder, statement } from "../../store/statement.js";
import { nameKey } from "../../types/name.js";
import { asJoined } from "../rules/escalation.js";
import type { JobTransaction } from "../transaction.js";
import { longestChainFirst } from "./tasks.js";

/** How many tasks a dispatch looks at for one whose roots are free. */
const WINDOW = 32;
/** A pool of up to this many is read once, and needs no further query. */
const FEW = 3;

/** The claimable tasks that have no owner. It follows the command's claims, and nothing else that it changes. */
export interface Pool {
  hasWork(): Promise<boolean>;
  /** The first of those that a member could serve. */
  offeredTo(member: MemberRow): Promise<TaskRow[]>;
}

const claimable = (db: Builder) =>
  db.selectFrom("tasks").selectAll().where("ownerId", "is", null).where("status", "=", "claimable");

const some = statement<{ jobId: string; limit: number }, TaskRow>((db, p) =>
  claimable(db).where("jobId", "=", p.jobId).limit(p.limit),
);
const first = statement<{ jobId: string; profileKey: string; writes: boolean; limit: number }, TaskRow>((db, p) =>
  claimable(db)
    .where("jobId", "=", p.jobId)
    .where("profileKey", "=", p.profileKey)
    .where("writes", "<=", p.writes)
    .orderBy("priority")
    .orderBy("id")
    .limit(p.limit),
);

export async function poolOf(tx: JobTransaction): Promise<Pool> {
  const seen = await tx.tasks.where(some, { limit: FEW + 1 });
  const isWhole = seen.length <= FEW;
  const left = (): TaskRow[] => seen.filter(({ status }) => status === "claimable");

  async function matching(profileKey: string, writes: boolean): Promise<TaskRow[]> {
    if (isWhole) return left().filter((task) => task.profileKey === profileKey && (writes || !task.writes));
    return tx.tasks.where(first, { profileKey, writes, limit: tx.job.locks.length > 0 ? WINDOW : 1 });
  }

  return {
    hasWork: async () => left().length > 0 || (!isWhole && (await tx.tasks.where(some, { limit: 1 })).length > 0),
    async offeredTo(member) {
      const { policy, profile } = asJoined(member);
      const writes = policy.roots.length > 0;
      const offered = [...(await matching("", writes)), ...(await matching(nameKey(profile.name), writes))];
      return offered.sort(longestChainFirst);
    },
  };
}
