/** Characters kept from each end of a stream. Past twice this, the middle is dropped. */
const KEPT = 8 * 1024 * 1024;

/** Collects text of any length in bounded memory: its start and its end. */
export class Capture {
  private head = "";
  private tail = "";
  private dropped = 0;

  add(text: string): void {
    if (this.head.length < KEPT) {
      this.head += text;
      return;
    }
    this.tail += text;
    if (this.tail.length < 2 * KEPT) return;
    this.dropped += this.tail.length - KEPT;
    this.tail = this.tail.slice(-KEPT);
  }

  text(): string {
    return this.head + (this.dropped ? `\n[${this.dropped} characters of output were dropped here]\n` : "") + this.tail;
  }
}
