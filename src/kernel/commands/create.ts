import type { Contender, MemberRow, TaskRow } from "../../store/schema.js";
import type { Assignment } from "../../types/assignment.js";
import { HOST, LEAD, nameKey, PERSON, ROOT } from "../../types/name.js";
import { type Place, Refusal } from "../../types/refusal.js";
import type { MemberRole } from "../../types/status.js";
import type { TaskKind } from "../../types/task.js";
import { head } from "../../types/text.js";
import { NO_USAGE } from "../../types/transcript.js";
import { findMember } from "../queries/members.js";
import { findTask } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import { NEW_ROUND } from "./tasks.js";

/** How a new member may run. */
export interface Delegate extends Contender {
  /** Those that take over, in order, a task that it fails. */
  successors?: Contender[];
}

export function snapshotOf({ profile, policy, successors = [] }: Delegate): Pick<MemberRow, "profile" | "policy"> {
  if (successors.length === 0) return { profile, policy };
  return { profile: { ...profile, contenders: { all: [{ profile, policy }, ...successors], at: 0 } }, policy };
}

interface NewTask extends Partial<Pick<TaskRow, "status" | "unmet" | "priority" | "profileKey" | "callKey">> {
  name: string;
  kind: TaskKind;
  assignment: Assignment;
  parentId: number | null;
  owner: MemberRow | null;
  dependsOn?: string[];
}

/** Reviewers of one task share a name, so each needs a key of its own. */
function keyOf(name: string, id: number, isReview: boolean): string {
  return isReview ? `${nameKey(name)}\n${id}` : nameKey(name);
}

export function createMember(tx: JobTransaction, name: string, role: MemberRole, delegate: Delegate): MemberRow {
  const key = tx.nextKey("members");
  tx.emit({ type: "member.joined", member: name, profile: delegate.profile.name });
  return tx.members.add({
    ...key,
    name,
    key: keyOf(name, key.id, role === "reviewer"),
    role,
    ...snapshotOf(delegate),
    taskId: null,
    owned: 0,
    runId: null,
    wake: null,
    wakeAt: null,
    wait: null,
    turn: {
      open: false,
      calls: [],
      briefed: null,
      replyFrom: null,
      reminders: 0,
      idleHolds: 0,
      retries: 0,
      resumes: 0,
      keepFrom: 0,
      deliveredAfter: 0,
      warned: {},
    },
    dismissed: false,
    session: null,
  });
}

export function createTask(tx: JobTransaction, fields: NewTask): TaskRow {
  const { name, kind, assignment, owner, status = "claimable", dependsOn = [] } = fields;
  const key = tx.nextKey("tasks");
  tx.emit({ type: "task.created", task: name, kind, status, dependsOn });
  tx.stir();
  if (owner) tx.members.update(owner, { owned: owner.owned + 1 });
  if (owner?.taskId === null && owner.wait === null && status === "claimable") tx.wake(owner, "task");
  return tx.tasks.add({
    ...key,
    name,
    key: keyOf(name, key.id, kind === "review"),
    kind,
    parentId: fields.parentId,
    ownerId: owner?.id ?? null,
    assignment,
    writes: assignment.roots.length > 0,
    profileKey: fields.profileKey ?? "",
    status,
    version: 1,
    unmet: fields.unmet ?? 0,
    priority: fields.priority ?? -1,
    inputs: {},
    instructions: null,
    callKey: fields.callKey ?? null,
    site: null,
    landing: null,
    acceptedId: null,
    failure: null,
    cancelReason: null,
    dealtWith: false,
    round: NEW_ROUND,
    totals: { usage: NO_USAGE, steps: 0, contextTokens: 0, conflicts: 0, firstActivityAt: null },
    createdAt: tx.now,
    startedAt: null,
    endedAt: null,
  });
}

/** Tasks and members share one set of names. */
export async function checkNameIsFree(tx: JobTransaction, name: string, place?: Place): Promise<void> {
  const taken = (await findTask(tx, name)) ?? (await findMember(tx, name));
  if (taken) throw new Refusal("duplicate_name", `The name "${taken.name}" is taken. Choose another.`, place);
}

export function checkRoomFor(tx: JobTransaction, tasks: number, teammates: number): void {
  const { counts, setup } = tx.job;
  const refuse = (what: "tasks" | "members", wanted: number): Refusal =>
    new Refusal(
      "over_limit",
      `That makes ${wanted} ${what}, and a job may have ${setup.limits[what]}. Use fewer, or raise limits.${what} in the settings.`,
      [what],
    );
  // The root task is not counted.
  if (counts.tasks - 1 + tasks > setup.limits.tasks) throw refuse("tasks", counts.tasks - 1 + tasks);
  if (counts.teammates + teammates > setup.limits.members) throw refuse("members", counts.teammates + teammates);
}

export const REVIEW_SUFFIX = ".review";
const LONGEST = 64;
const RESERVED = [ROOT, LEAD, PERSON, HOST, "*"];

/** The name as it is stored, if a task or a member may have it. */
export function checkName(given: string, place?: Place): string {
  const name = given.normalize("NFC").trim();
  const refuse = (why: string): Refusal =>
    new Refusal("bad_name", `The name ${JSON.stringify(head(name, LONGEST))} ${why}. Choose another.`, place);

  if (name === "") throw refuse("is empty");
  if ([...name].length > LONGEST) throw refuse(`is longer than ${LONGEST} characters`);
  if (/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(name)) throw refuse("holds a control character");
  if (RESERVED.includes(nameKey(name))) throw refuse(`is reserved (as are ${RESERVED.join(", ")})`);
  if (nameKey(name).endsWith(REVIEW_SUFFIX)) throw refuse(`ends in ${REVIEW_SUFFIX}, which is reserved for reviewers`);
  return name;
}
