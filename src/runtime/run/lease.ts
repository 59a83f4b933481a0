import { EventEmitter, setMaxListeners } from "node:events";
import type { Started } from "../../kernel/commands/dispatch.js";
import { fence, holdRun, RunOver } from "../../kernel/commands/runs.js";
import type { Command, Kernel } from "../../kernel/kernel.js";
import { transcriptOf } from "../../kernel/queries/log.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { type Act, Waiting } from "../../tools/job-tool.js";
import type { ProcessId, ProcessLog } from "../../types/process.js";
import { Refusal } from "../../types/refusal.js";
import type { WaitingFor } from "../../types/task.js";
import { History } from "./history.js";
import type { Next } from "./turns.js";

/** Why a run was cut short: the store says that it is over, this process is closing, or a command broke. */
export type Cut = { by: "store" } | { by: "closing" } | { by: "fault"; error: unknown };

export type EndRun = (work: (tx: JobTransaction, command: Command) => Promise<void>) => Promise<void>;

/** A live run's right to write, as the process that runs it holds it. */
export class Lease {
  readonly jobId: string;
  readonly runId: number;
  readonly history: History;
  /** The process groups that it has started and not yet ended. */
  readonly children = new Set<ProcessId>();
  /** Where things stood after its latest command. */
  seen: Started;
  cut: Cut | null = null;
  hasEnded = false;
  /** It is to stop at the end of its step. */
  draining = false;
  /** How many holds have ended, so that a call can tell whether it missed one. */
  wakes = 0;
  private holding: Promise<void> | null = null;
  private readonly controller = new AbortController();
  private readonly pokes = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly kernel: Pick<Kernel, "transact" | "query">,
    readonly started: Started,
    private readonly commitEnd: EndRun,
    /** The first step, if the dispatch has opened it. */
    readonly opened?: Next,
  ) {
    this.seen = started;
    this.jobId = started.job.id;
    this.runId = started.run.id;
    this.history = new History(started.member.id, () =>
      kernel.query(this.jobId, (tx) => transcriptOf(tx, this.seen.member, this.seen.member.turn.keepFrom)),
    );
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** A command of the run. `first` takes any lock that has to come before the job's. */
  async act<T>(work: Act<T>, first?: (command: Command) => Promise<void>): Promise<T> {
    this.signal.throwIfAborted();
    try {
      const { result, tx, state } = await this.kernel.transact(
        async (command) => {
          await first?.(command);
          const tx = await command.job(this.jobId);
          const state = await fence(tx, this.runId);
          return { result: await work(tx, state, command), tx, state };
        },
        first ? undefined : this.jobId,
      );
      this.seen = { job: tx.job, ...state };
      this.history.add(tx.events);
      return result;
    } catch (error) {
      if (error instanceof RunOver) this.abort({ by: "store" });
      else if (!(error instanceof Refusal || error instanceof Waiting)) this.abort({ by: "fault", error });
      throw error;
    }
  }

  /** The run's last command. */
  async end(work: Parameters<EndRun>[0]): Promise<void> {
    await this.commitEnd(work);
    this.hasEnded = true;
  }

  /** The same run, whose commands are parts of one that is open. A part cannot be undone alone, so any error aborts it. */
  within(command: Command): Lease {
    const transact = <T>(work: (command: Command) => Promise<T>): Promise<T> =>
      work(command).catch((error) => {
        part.abort({ by: "store" });
        throw error;
      });
    const query: Kernel["query"] = async (jobId, work) => work(await command.job(jobId));
    const part: Lease = new Lease({ transact, query }, this.started, this.commitEnd);
    return part;
  }

  readonly processes: ProcessLog = {
    started: async (child) => {
      await this.act(async (tx, { run }) => tx.runs.update(run, { processes: [...run.processes, child] }));
      this.children.add(child);
    },
    ended: async (child) => {
      this.children.delete(child);
      await this.act(async (tx, { run }) =>
        tx.runs.update(run, { processes: run.processes.filter(({ pid }) => pid !== child.pid) }),
      );
    },
  };

  /** Gives up the slot until the member is woken. `since`: `wakes` as it was before the reason to wait was read. */
  hold(wait: WaitingFor, since: number): Promise<void> {
    if (this.wakes !== since) return Promise.resolve();
    this.holding ??= this.holdFor(wait).finally(() => {
      this.holding = null;
      this.wakes++;
    });
    return this.holding;
  }

  /** Something in the store may concern the run. */
  poke(): void {
    this.pokes.emit("poke");
  }

  onPoke(listener: () => void): () => void {
    this.pokes.on("poke", listener);
    return () => this.pokes.off("poke", listener);
  }

  abort(cut: Cut): void {
    this.cut ??= cut;
    this.controller.abort(new RunOver("The run was stopped."));
    this.poke();
  }

  drain(): void {
    this.draining = true;
    if (this.holding) this.abort({ by: "closing" });
  }

  private async holdFor(wait: WaitingFor): Promise<void> {
    if (this.draining) this.abort({ by: "closing" });
    let poked = this.nextPoke();
    let held = await this.act(async (tx, state) => {
      const isGone = wait.kind === "lock" && !tx.job.locks.some(({ task }) => task === wait.holder);
      return !isGone && holdRun(tx, state, wait);
    });
    while (held) {
      await poked;
      poked = this.nextPoke();
      held = await this.act(async (_, { member }) => member.wait !== null);
    }
  }

  private nextPoke(): Promise<void> {
    return new Promise((poked) => this.pokes.once("poke", poked));
  }
}
