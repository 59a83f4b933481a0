import type { Counts, EventRow, JobRow, MemberRow, TaskRow, Turn } from "../store/schema.js";
import { insertRows, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { EventBody } from "../types/event.js";
import type { Trigger } from "../types/status.js";
import type { EntryBody } from "../types/transcript.js";
import type { KeptRows } from "./recent.js";
import { Rows } from "./rows.js";

export const ROOT_ID = 1;
export const LEAD_ID = 1;

type Numbered = "tasks" | "members" | "runs" | "messages" | "deliveries" | "approvals" | "segments";

/** One command's view of one locked job. */
export class JobTransaction {
  readonly tasks: Rows<"tasks">;
  readonly members: Rows<"members">;
  readonly runs: Rows<"runs">;
  readonly messages: Rows<"messages">;
  readonly deliveries: Rows<"deliveries">;
  readonly approvals: Rows<"approvals">;
  readonly segments: Rows<"segments">;
  readonly events: EventRow[] = [];
  /** Members whose live run should look at the store again once this commits. */
  readonly poked = new Set<number>();
  private readonly changed = new Set<string>();

  constructor(
    readonly session: Session,
    readonly job: Readonly<JobRow>,
    readonly newId: () => string,
    readonly kept?: KeptRows,
  ) {
    // Every command of a run reads these three. A delivery is not kept, since its output reaches the caller's code.
    this.tasks = new Rows(session, "tasks", job.id, kept?.tasks);
    this.members = new Rows(session, "members", job.id, kept?.members);
    this.runs = new Rows(session, "runs", job.id, kept?.runs);
    this.messages = new Rows(session, "messages", job.id);
    this.deliveries = new Rows(session, "deliveries", job.id);
    this.approvals = new Rows(session, "approvals", job.id);
    this.segments = new Rows(session, "segments", job.id);
  }

  get now(): number {
    return this.session.now;
  }

  root(): Promise<TaskRow> {
    return this.tasks.get(ROOT_ID);
  }

  lead(): Promise<MemberRow> {
    return this.members.get(LEAD_ID);
  }

  updateJob(patch: Partial<JobRow>): void {
    for (const column of Object.keys(patch) as (keyof JobRow)[]) {
      if (this.job[column] !== patch[column]) this.changed.add(column);
    }
    Object.assign(this.job, patch);
  }

  count(patch: Partial<Counts>): void {
    this.updateJob({ counts: { ...this.job.counts, ...patch } });
  }

  /** The key of a new row. */
  nextKey(table: Numbered): { jobId: string; id: number } {
    const id = this.job.counts[table] + 1;
    this.count({ [table]: id });
    return { jobId: this.job.id, id };
  }

  updateTurn(member: MemberRow, patch: Partial<Turn>): void {
    this.members.update(member, { turn: { ...member.turn, ...patch } });
  }

  emit(body: EventBody, memberId: number | null = null): number {
    const seq = this.job.seq + 1;
    this.updateJob({ seq });
    this.events.push({ jobId: this.job.id, seq, memberId, body, at: this.now });
    return seq;
  }

  /** Adds to a member's transcript, and returns the entry's place in the log. */
  append(member: MemberRow, entry: EntryBody): number {
    return this.emit({ member: member.name, ...entry }, member.id);
  }

  /** Asks for the job to be dispatched: something may be able to start, or nothing may be left. */
  stir(): void {
    if (this.job.endedAt !== null) return;
    this.updateJob({ dueAt: Math.min(this.job.dueAt ?? this.now, this.now), paused: null });
  }

  wake(member: MemberRow, trigger: Trigger, at = this.now): void {
    if (member.wakeAt === null) this.members.update(member, { wake: trigger, wakeAt: at });
    this.stir();
  }

  /** Writes what the command changed, and says whether there was anything. */
  async flush(stamp: string): Promise<boolean> {
    const tables = [this.tasks, this.members, this.runs, this.messages, this.deliveries, this.approvals, this.segments];
    for (const rows of tables) {
      if (rows.isDirty) await rows.flush();
      if (rows.isWritten) this.updateJob({ stamp });
      rows.keep();
    }
    await insertRows(this.session, "events", this.events);
    if (this.changed.size > 0) await updateRow(this.session, "jobs", this.job, this.changed);
    return this.events.length > 0 || this.poked.size > 0 || this.changed.has("dueAt");
  }
}
