import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { textOf } from "./files.js";

/** Past this, the older half is dropped. */
export const LOG_BYTES = 4 * 1024 * 1024;
const DROPPED = "[Earlier output was dropped.]\n";
/** How long an unfinished line waits for its end, and how long it may get. */
const HELD = { ms: 200, chars: 64 * 1024 };
const END = { lines: 20, chars: 2000 };

/** A command's output in a file of bounded size, with no secret in it. */
export class CommandLog {
  /** Half a secret would not be masked, so text is written in whole lines, or failing that in whole words. */
  private held = "";
  private bytes = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly path: string,
    private readonly redact: (text: string) => string,
  ) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
  }

  add(text: string): void {
    this.held += text;
    this.write(this.held.lastIndexOf("\n") + 1);
    if (this.held.length > HELD.chars) this.write(this.endOfWords() || this.held.length);
    clearTimeout(this.timer);
    if (this.held) this.timer = setTimeout(() => this.write(this.endOfWords()), HELD.ms).unref();
  }

  close(): void {
    clearTimeout(this.timer);
    this.write(this.held.length);
  }

  private endOfWords(): number {
    return Math.max(this.held.lastIndexOf(" "), this.held.lastIndexOf("\r")) + 1;
  }

  private write(length: number): void {
    if (length === 0) return;
    const text = this.redact(stripVTControlCharacters(this.held.slice(0, length)));
    this.held = this.held.slice(length);
    try {
      if (this.bytes + Buffer.byteLength(text) > LOG_BYTES) this.dropOlderHalf();
      appendFileSync(this.path, text);
      this.bytes += Buffer.byteLength(text);
    } catch {
      // A full disk costs the output, and not the command.
    }
  }

  private dropOlderHalf(): void {
    const newer = readFileSync(this.path).subarray(-LOG_BYTES / 2);
    const kept = Buffer.concat([Buffer.from(DROPPED), newer.subarray(newer.subarray(0, HELD.chars).indexOf("\n") + 1)]);
    writeFileSync(this.path, kept);
    this.bytes = kept.length;
  }
}

/** The last few lines of a log. */
export function endOfLog(path: string): string {
  return textOf(path).slice(-END.chars).trimEnd().split("\n").slice(-END.lines).join("\n");
}
