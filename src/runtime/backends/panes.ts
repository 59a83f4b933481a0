import { commandEnvironment } from "../../config/environment.js";
import { notice } from "../../kernel/commands/messages.js";
import { handOver } from "../../kernel/commands/runs.js";
import type { JobRow, MemberRow } from "../../store/schema.js";
import { withLock } from "../../types/lock.js";
import { messageOf } from "../../types/refusal.js";
import type { Context } from "../context.js";
import { reapJob } from "../reaper.js";
import type { Run } from "../run/run.js";
import { itermTerminal } from "./iterm2.js";
import { launch, type PaneProcess } from "./launch.js";
import { needsThisProcess, type Terminal } from "./terminal.js";
import { tmuxTerminal } from "./tmux.js";

const TERMINALS = { tmux: tmuxTerminal, iterm2: itermTerminal };
/** Past this many panes, those of resting members close. */
const PANES_KEPT = 8;

/** A job's panes. A member keeps its pane between runs, so that a person can read it and type to it. */
export class Panes {
  /** By member, the least recently used first. */
  private readonly open = new Map<number, PaneProcess>();
  private readonly lastRuns = new WeakMap<PaneProcess, number>();
  private readonly leaving = new Set<Promise<void>>();
  private readonly terminal: Terminal;
  private hasOpened = false;
  private isHopeless = false;

  constructor(
    private readonly context: Context,
    private readonly jobId: string,
    backend: keyof typeof TERMINALS,
  ) {
    // A tmux server that starts now keeps this environment for the person's other sessions, so it gets no keys.
    this.terminal = TERMINALS[backend](commandEnvironment(context.env, context.settings), jobId);
  }

  get isEmpty(): boolean {
    return this.open.size + this.leaving.size === 0;
  }

  /** Hands a run to its member's pane. With no pane to be had, it says so and leaves the run to this process. */
  async take(run: Run): Promise<boolean> {
    const { job, member } = run.started;
    if (this.isHopeless || run.signal.aborted || !this.suits(job, member)) return false;
    try {
      if (await this.isBroken(this.open.get(member.id))) this.dismiss(member.id);
      const pane = this.open.get(member.id) ?? (await this.start(run));
      this.lastRuns.set(pane, run.id);
      this.open.delete(member.id);
      this.open.set(member.id, pane);
      await run.act(async (tx, state) => handOver(tx, state, pane.node, this.context.leaseMs));
      return true;
    } catch (error) {
      if (run.signal.aborted || this.isHopeless) return false;
      this.isHopeless = !this.hasOpened;
      const who = this.isHopeless ? "Members run" : `"${member.name}" runs`;
      await this.tell(`${who} in Muster's own process, since no pane could be opened. ${messageOf(error)}`);
      return false;
    }
  }

  /** Closes the panes of members that will not run again, and makes room for `wanted` more. */
  async tidy(wanted = 0): Promise<void> {
    if (this.open.size === 0) return;
    const members = await this.context.kernel.query(this.jobId, async (tx) => {
      const rows: MemberRow[] = [];
      for (const id of [...this.open.keys()]) rows.push(await tx.members.get(id));
      return rows;
    });
    for (const { id, runId, role, owned, dismissed } of members) {
      const isThrough = dismissed || (owned === 0 && (role === "subagent" || role === "reviewer"));
      if (runId === null && (isThrough || this.open.size + wanted > PANES_KEPT)) this.dismiss(id);
    }
  }

  /** Parks the runs in panes, and closes them all. */
  async close(): Promise<void> {
    for (const id of [...this.open.keys()]) this.dismiss(id);
    while (this.leaving.size > 0) await Promise.all(this.leaving);
  }

  private suits({ setup, counts }: Readonly<JobRow>, { role, profile }: MemberRow): boolean {
    // A lead that is alone, or that talks with the person, is already on the screen that they look at.
    if (role === "lead" && (!setup.led || setup.conversation || counts.members === 1)) return false;
    return profile.runner !== "function" && !needsThisProcess(this.context.options);
  }

  /** A pane that is dead or frozen would lose the next run too, and its link tells of that late or never. */
  private async isBroken(pane: PaneProcess | undefined): Promise<boolean> {
    const runId = pane && this.lastRuns.get(pane);
    if (!pane || runId === undefined) return false;
    const { finishReason } = await this.context.kernel.query(this.jobId, (tx) => tx.runs.get(runId));
    return finishReason === "lost" || this.context.isGone(pane.node);
  }

  private async start({ started: { member }, signal }: Run): Promise<PaneProcess> {
    await this.tidy(1);
    const open: Terminal["open"] = (command) => withLock(`panes ${this.jobId}`, () => this.terminal.open(command));
    const pane = await launch(this.context, open, member, signal);
    this.hasOpened = true;
    this.open.set(member.id, pane);
    pane.gone.then(() => this.open.get(member.id) === pane && this.dismiss(member.id), this.context.warn);
    if (pane.directions) await this.tell(pane.directions);
    return pane;
  }

  private dismiss(memberId: number): void {
    const pane = this.open.get(memberId);
    if (!pane) return;
    this.open.delete(memberId);
    const left: Promise<void> = pane
      .dismiss()
      // If it went without parking its run, that is lost as in any crash.
      .then(() => reapJob(this.context, this.jobId))
      .catch(this.context.warn)
      .finally(() => this.leaving.delete(left));
    this.leaving.add(left);
  }

  private async tell(text: string): Promise<void> {
    await this.context.kernel.command(this.jobId, async (tx) => notice(tx, text)).catch(this.context.warn);
  }
}
