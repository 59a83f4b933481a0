import { removeBackground, stopBackground } from "../../kernel/commands/background.js";
import type { Kernel } from "../../kernel/kernel.js";
import type { JobRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";

/** Hints may be lost, so it also looks by itself. */
const POLL_MS = 1000;

interface Held {
  jobId: string;
  name: string;
  end(): Promise<void>;
  /** Nothing of it is left, and its record says so. */
  over: Promise<void>;
}

/** The background commands that this process has started. It ends each as soon as its job's record says so. */
export class HeldCommands {
  private readonly held = new Set<Held>();
  private stops: (() => void)[] = [];

  constructor(
    private readonly kernel: Kernel,
    private readonly warn: (error: unknown) => void,
  ) {}

  add(jobId: string, name: string, end: Held["end"], exit: Promise<Parameters<typeof removeBackground>[2]>): void {
    if (this.held.size === 0) this.watch();
    const over = exit
      .then((outcome) => this.kernel.command(jobId, (tx) => removeBackground(tx, name, outcome)))
      .catch((error) => void (isUnknownJob(error) || this.warn(error)))
      .finally(() => {
        this.held.delete(held);
        if (this.held.size === 0) for (const stop of this.stops.splice(0)) stop();
      });
    const held: Held = { jobId, name, end, over };
    this.held.add(held);
  }

  /** Ends a command and takes it off the record. False if it is not held here. */
  async end(jobId: string, name: string): Promise<boolean> {
    const held = this.of(jobId).find((each) => each.name === name);
    await held?.end();
    await held?.over;
    return held !== undefined;
  }

  /** Ends them all, and returns the jobs that had any. */
  async close(): Promise<string[]> {
    const jobIds = this.jobIds();
    for (const jobId of jobIds) {
      const names = this.of(jobId).map(({ name }) => name);
      await this.kernel
        .command(jobId, (tx) => stopBackground(tx, "closed", ({ name }) => names.includes(name)))
        .catch(this.warn);
      await Promise.all(names.map((name) => this.end(jobId, name)));
    }
    return jobIds;
  }

  private jobIds(): string[] {
    return [...new Set([...this.held].map(({ jobId }) => jobId))];
  }

  private of(jobId: string): Held[] {
    return [...this.held].filter((held) => held.jobId === jobId);
  }

  private watch(): void {
    const look = (only?: string): void => {
      for (const jobId of this.jobIds()) if ((only ?? jobId) === jobId) this.catchUp(jobId).catch(this.warn);
    };
    const poll = setInterval(() => look(), POLL_MS).unref();
    this.stops = [
      () => clearInterval(poll),
      this.kernel.store.listen(look),
      this.kernel.onCommit(({ job }) => job.background?.some(({ stopping }) => stopping) && look(job.id)),
    ];
  }

  private async catchUp(jobId: string): Promise<void> {
    // One that starts during the query may be missing from its answer.
    const held = this.of(jobId);
    const recorded: JobRow["background"] = await this.kernel
      .query(jobId, async ({ job }) => job.background)
      .catch((error) => (isUnknownJob(error) ? null : Promise.reject(error)));
    const isWanted = ({ name }: Held): boolean => !!recorded?.some((each) => each.name === name && !each.stopping);
    await Promise.all(held.filter((each) => !isWanted(each)).map(({ end }) => end()));
  }
}

function isUnknownJob(error: unknown): boolean {
  return error instanceof Refusal && error.code === "unknown_job";
}
