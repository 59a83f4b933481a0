import { EventEmitter, setMaxListeners } from "node:events";
import type { Project } from "../../config/project.js";
import {
  type Act,
  addProcess,
  type Ending,
  fence,
  heartbeat,
  holdRun,
  RunOver,
  type RunState,
  removeProcess,
  Waiting,
} from "../../kernel/commands/runs.js";
import { liveRuns } from "../../kernel/queries/members.js";
import type { Protocol } from "../../protocols/protocol.js";
import type { JobTool } from "../../tools/job-tool.js";
import type { Tool } from "../../tools/tool.js";
import type { Fragment } from "../../types/event.js";
import type { Environment } from "../../types/json.js";
import type { ProcessId, ProcessLog } from "../../types/process.js";
import { Refusal } from "../../types/refusal.js";
import type { WaitingFor } from "../../types/task.js";
import type { Workspace } from "../../workspace/sites/workspace.js";
import type { Context } from "../context.js";
import { History } from "./history.js";

/** Why a run was cut short: the store says that it is over, this process is closing, or a command broke. */
export type Cut = { by: "store" } | { by: "closing" } | { by: "fault"; error: unknown };

/**
 * One wake of a member, in the process that holds its lease. Every step and call of the run is given this one object.
 * Its commands are fenced, so once the lease is lost they are refused and the run is aborted.
 */
export class Run {
  readonly jobId: string;
  readonly id: number;
  readonly history: History;
  /** The process groups that it has started and not yet ended. */
  readonly children = new Set<ProcessId>();
  /** What a call keeps while it waits. */
  readonly memo = new Map<string, unknown>();

  // `executeRun` sets these before the first step.
  protocol!: Protocol;
  project!: Project;
  workspace!: Workspace;
  /** The environment of what a person has set: checks, hooks and MCP servers. */
  env!: Environment;
  /** The environment of the commands that agents write. */
  agentEnv!: Environment;
  tools!: ReadonlyMap<string, Tool | JobTool>;
  /** Hides the secrets of the environment. */
  redact: (text: string) => string = String;

  /** Where things stood after its latest command. */
  state: RunState;
  /** Set once it is to take no more steps. */
  ending: Ending | undefined;
  cut: Cut | null = null;
  /** It is to stop at the end of its step. */
  draining = false;
  /** How many holds have ended, so that a call can tell whether it missed one. */
  wakes = 0;
  private holding: Promise<void> | null = null;
  private readonly controller = new AbortController();
  private readonly pokes = new EventEmitter().setMaxListeners(0);

  constructor(
    readonly context: Context,
    /** Where things stood when it was dispatched. */
    readonly started: RunState,
  ) {
    this.state = started;
    this.jobId = started.job.id;
    this.id = started.run.id;
    this.history = new History(context.kernel, this.jobId, () => this.state.member);
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** A command of the run. `lock` takes any lock that has to come before the job's. */
  readonly act = async <T>(work: Act<T>, lock?: Protocol["lock"]): Promise<T> => {
    this.signal.throwIfAborted();
    try {
      const { result, tx, state } = await this.context.kernel.transact(
        async (command) => {
          await lock?.(command, this.jobId);
          const tx = await command.job(this.jobId);
          const state = await fence(tx, this.id);
          return { result: await work(tx, state, command), tx, state };
        },
        lock ? undefined : this.jobId,
      );
      this.state = state;
      this.history.add(tx.events);
      return result;
    } catch (error) {
      if (error instanceof RunOver) this.abort({ by: "store" });
      else if (!(error instanceof Refusal || error instanceof Waiting)) this.abort({ by: "fault", error });
      throw error;
    }
  };

  readonly processes: ProcessLog = {
    started: async (child) => {
      await this.act(async (tx, state) => addProcess(tx, state, child));
      this.children.add(child);
    },
    ended: async (child) => {
      this.children.delete(child);
      await this.act(async (tx, state) => removeProcess(tx, state, child));
    },
  };

  /** Whose a fragment is that begins now. */
  get source(): Pick<Fragment, "jobId" | "member" | "after"> {
    return { jobId: this.jobId, member: this.state.member.name, after: this.state.job.seq };
  }

  /** Gives up the slot until the member is woken. `since`: `wakes` as it was before the reason to wait was read. */
  hold(wait: WaitingFor, since: number): Promise<void> {
    if (this.wakes !== since) return Promise.resolve();
    this.holding ??= this.holdFor(wait).finally(() => {
      this.holding = null;
      this.wakes++;
    });
    return this.holding;
  }

  /** Tries until there is nothing more to wait for, and is held meanwhile. */
  async whenReady<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      const since = this.wakes;
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Waiting)) throw error;
        await this.hold(error.wait, since);
      }
    }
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

/** Has each of a job's runs look at the store again, and aborts those that the store says are over. */
export async function checkRuns({ kernel }: Context, jobId: string, runs: Run[]): Promise<void> {
  if (runs.length === 0) return;
  const live = await kernel.query(jobId, liveRuns);
  const going = new Set(live.filter(({ stop }) => stop === null).map(({ id }) => id));
  for (const run of runs) {
    if (going.has(run.id)) run.poke();
    else run.abort({ by: "store" });
  }
}

export async function renewLeases({ kernel, leaseMs }: Context, jobId: string, runs: Run[]): Promise<void> {
  const ids = runs.map(({ id }) => id);
  if (ids.length > 0) await kernel.command(jobId, (tx) => heartbeat(tx, ids, leaseMs));
}
