import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../workspace/files.js";
import { jobFolder } from "../../workspace/paths.js";
import type { Context } from "../context.js";
import { collect } from "./drop.js";
import { inboxFiles } from "./mirror.js";

const SHORTEST_REST_MS = 200;
/** Reading every inbox takes longer in a larger job, so the rest grows with it. */
const REST_FOR_WORK = 50;

/** The `mail` folder of a job that runs here. The store is the truth: a first pass rebuilds the mirror from it. */
export class Mailbox {
  private readonly folder: string;
  private readonly written = new Map<string, string>();
  private mirroredSeq = -1;
  private restMs = SHORTEST_REST_MS;
  private timer: NodeJS.Timeout | undefined;
  private passing: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly jobId: string,
    private readonly warn: (error: unknown) => void,
  ) {
    this.folder = join(jobFolder(context.home, jobId), "mail");
  }

  /** Has a pass made soon. */
  tend(): void {
    this.timer ??= setTimeout(() => this.context.closed.aborted || void this.pass(), this.restMs).unref();
  }

  /** Takes in what was dropped and brings the mirror up to date, now. */
  pass(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.passing = this.passing.then(async () => {
      await this.collect();
      await this.mirror().catch(this.warn);
    });
    return this.passing;
  }

  async collect(): Promise<void> {
    try {
      mkdirSync(join(this.folder, "drop"), { recursive: true, mode: 0o700 });
      await collect(this.context.kernel, this.jobId, this.folder);
    } catch (error) {
      this.warn(error);
    }
  }

  private async mirror(): Promise<void> {
    const inboxes = join(this.folder, "inboxes");
    if (!existsSync(inboxes)) this.written.clear();
    const fresh = await this.context.kernel.query(this.jobId, async (tx) => {
      if (tx.job.seq === this.mirroredSeq && this.written.size > 0) return null;
      const startedAt = performance.now();
      const files = await inboxFiles(tx);
      this.restMs = Math.max(SHORTEST_REST_MS, (performance.now() - startedAt) * REST_FOR_WORK);
      return { seq: tx.job.seq, files };
    });
    if (!fresh) return;
    for (const [name, text] of fresh.files) {
      if (this.written.get(name) !== text) await replaceFile(join(inboxes, name), text);
      this.written.set(name, text);
    }
    this.mirroredSeq = fresh.seq;
  }
}
