import { EventEmitter } from "node:events";
import { stripVTControlCharacters } from "node:util";
import type { Channel } from "../store/store.js";
import type { Fragment } from "../types/event.js";

/** As JSON this many characters fit in one `NOTIFY`, whatever they are. */
const PIECE_CHARS = 1000;
/** A command's output is passed on this often, and only its end if there is much. */
const OUTPUT = { gapMs: 30, chars: 3000 };

/** Carries what members are in the middle of to whoever is watching, in this process or another. Nothing is stored. */
export class Fragments {
  private readonly local = new EventEmitter().setMaxListeners(0);

  constructor(private readonly channel: Channel | undefined) {}

  send(fragment: Fragment): void {
    const { jobId, text, offset } = fragment;
    this.local.emit(jobId, fragment);
    for (let at = 0; at < text.length; at += PIECE_CHARS) {
      const piece = { ...fragment, text: text.slice(at, at + PIECE_CHARS), offset: offset + at };
      this.channel?.send(jobId, JSON.stringify(piece));
    }
  }

  /** Returns a function that stops it. */
  listen(jobId: string, listener: (fragment: Fragment) => void): () => void {
    this.local.on(jobId, listener);
    const stop = this.channel?.listen(jobId, (line) => {
      // A sender that was killed leaves half a line.
      const fragment = parsed(line);
      if (fragment) listener(fragment);
    });
    return () => {
      this.local.off(jobId, listener);
      stop?.();
    };
  }

  /** Sends one reply's words, or one reply's reasoning, piece by piece. */
  stream(source: Omit<Fragment, "text" | "offset">): (text: string) => void {
    let offset = 0;
    return (text) => {
      this.send({ ...source, text, offset });
      offset += text.length;
    };
  }

  /** Sends a command's output. A word is held back until it is whole, since half a secret would not be masked. */
  output(source: Omit<Fragment, "kind" | "text" | "offset">, redact: (text: string) => string): (text: string) => void {
    const send = this.stream({ ...source, kind: "output" });
    let held = "";
    let timer: NodeJS.Timeout | undefined;
    const flush = (): void => {
      const end = Math.max(held.lastIndexOf("\n"), held.lastIndexOf("\r"), held.lastIndexOf(" ")) + 1;
      const whole = held.slice(0, end);
      held = held.slice(end);
      timer = whole ? setTimeout(flush, OUTPUT.gapMs).unref() : undefined;
      if (whole) send(redact(stripVTControlCharacters(whole)).slice(-OUTPUT.chars));
    };
    return (text) => {
      held = (held + text).slice(-OUTPUT.chars * 10);
      if (!timer) flush();
    };
  }
}

function parsed(line: string): Fragment | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
