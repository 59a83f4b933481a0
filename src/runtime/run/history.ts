import { toEntry } from "../../kernel/queries/log.js";
import type { EventRow } from "../../store/schema.js";
import type { Entry } from "../../types/transcript.js";

/** A run's copy of its member's transcript. Only the run adds to that, so it is read from the store once at most. */
export class History {
  private entries: Entry[] | undefined;
  /** What has been stored since the runner last had the word. */
  private unseen: Entry[] = [];

  constructor(
    private readonly memberId: number,
    private readonly load: () => Promise<Entry[]>,
  ) {}

  /** Takes in the events of one of the run's commands. */
  add(events: readonly EventRow[]): void {
    for (const event of events) {
      if (event.memberId !== this.memberId) continue;
      const entry = toEntry(event);
      this.unseen.push(entry);
      if (entry.type === "step.summary") this.entries = undefined;
      else if (this.entries && entry.seq > (this.entries.at(-1)?.seq ?? 0)) this.entries.push(entry);
    }
  }

  takeUnseen(): Entry[] {
    return this.unseen.splice(0);
  }

  async all(): Promise<readonly Entry[]> {
    if (this.entries) return this.entries;
    const stored = await this.load();
    const summary = stored.findLast(({ type }) => type === "step.summary");
    this.entries ??= [...(summary ? [summary] : []), ...stored.filter(({ type }) => type !== "step.summary")];
    return this.entries;
  }
}
