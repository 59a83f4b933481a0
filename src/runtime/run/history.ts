import { findImage } from "../../kernel/commands/images.js";
import type { Kernel } from "../../kernel/kernel.js";
import { transcriptOf } from "../../kernel/queries/log.js";
import type { EventRow, MemberRow } from "../../store/schema.js";
import type { Entry, Image } from "../../types/transcript.js";

/** A run's copy of its member's transcript. Only the run adds to that, so it is read from the store once at most. */
export class History {
  private entries: Entry[] | undefined;
  /** What has been stored since the runner was last given a step or a result. */
  private unseen: Entry[] = [];
  /** The entries whose images have yet to be read. */
  private unloaded: Entry[] = [];

  constructor(
    private readonly kernel: Kernel,
    private readonly jobId: string,
    private readonly member: () => MemberRow,
  ) {}

  /** Takes in the events of one of the run's commands. */
  add(events: readonly EventRow[]): void {
    for (const event of events) {
      if (event.memberId !== this.member().id) continue;
      const entry = { seq: event.seq, ...event.body } as Entry;
      this.unseen.push(entry);
      if ("images" in entry) this.unloaded.push(entry);
      if (entry.type === "step.summary") this.entries = undefined;
      else if (this.entries && entry.seq > (this.entries.at(-1)?.seq ?? 0)) this.entries.push(entry);
    }
  }

  async takeUnseen(): Promise<Entry[]> {
    const entries = this.unseen.splice(0);
    await this.loadImages();
    return entries;
  }

  async all(): Promise<readonly Entry[]> {
    if (!this.entries) {
      const member = this.member();
      const stored = await this.kernel.query(this.jobId, (tx) => transcriptOf(tx, member, member.turn.keepFrom));
      const summary = stored.findLast(({ type }) => type === "step.summary");
      this.entries ??= [...(summary ? [summary] : []), ...stored.filter(({ type }) => type !== "step.summary")];
      this.unloaded.push(...this.entries.filter((entry) => "images" in entry));
    }
    const { entries } = this;
    await this.loadImages();
    return entries;
  }

  private async loadImages(): Promise<void> {
    for (const entry of this.unloaded.splice(0)) {
      const loaded: Image[] = [];
      for (const { id } of ("images" in entry && entry.images) || []) {
        const image = await this.kernel.query(this.jobId, (tx) => findImage(tx, id));
        if (image) loaded.push(image);
      }
      entry.loaded = loaded;
    }
  }
}
