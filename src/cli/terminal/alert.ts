import { brief, disarm } from "./line.js";

// How a terminal tells someone who is not looking at it.

export const [SAVE_TITLE, RESTORE_TITLE] = ["\x1b[22;0t", "\x1b[23;0t"];

export function titleSequence(title: string): string {
  return `\x1b]0;${disarm(brief(title, 80))}\x07`;
}

/** The window's title, a desktop notification where the terminal has them, and the bell. */
export function alertSequence(message: string): string {
  const text = `Muster: ${message}`;
  return `${titleSequence(text)}\x1b]9;${disarm(brief(text, 200))}\x07\x07`;
}
