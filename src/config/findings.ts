import { listed } from "../types/text.js";
import { printable } from "./trust.js";

/** What loading has to tell a person about their files. */
export class Findings {
  private readonly faults = new Set<string>();
  private readonly filesOf = new Map<string, Set<string>>();

  /** A fault that they would want to mend. A job tells it as it starts. */
  notice(text: string): void {
    for (const line of text.split("\n")) this.faults.add(printable(line));
  }

  /** Something that a file may well hold, and that Muster has no use for. Only `doctor` tells it. */
  unused(what: string, path: string): void {
    this.filesOf.set(what, (this.filesOf.get(what) ?? new Set()).add(path));
  }

  /** One line for each thing, however many files have it. */
  lines(): { notices: string[]; unused: string[] } {
    const unused = [...this.filesOf].map(([what, paths]) => printable(`${what} (${listed([...paths], 2)}).`));
    return { notices: [...this.faults], unused };
  }
}
