import { messageOf, Refusal } from "../types/refusal.js";
import { EXIT } from "./cli.js";
import { toned } from "./terminal/line.js";
import type { Output } from "./terminal/output.js";

/** Prints what went wrong and gives the exit code. Only a fault of Muster's own shows a stack trace. */
export function reportFault(err: Output, error: unknown): number {
  const expected = error instanceof Refusal || (error instanceof Error && "syscall" in error);
  const text = !expected && error instanceof Error && error.stack ? error.stack : messageOf(error);
  const [first = "", ...rest] = text.split("\n");
  err.lines([[toned("bad", "error: "), first], ...rest]);
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}
