import { posix } from "node:path";

// Commands are read loosely here: one path too many only costs a review.

const INTERPRETER = String.raw`(?:(?:ba|da|z)?sh|source|node|tsx|python3?|ruby|perl|then|do|exec)\s`;
const PROGRAM = new RegExp(String.raw`(?<=^|[;&|(\n]|\b${INTERPRETER})\s*([^\s;&|<>()]+)`, "g");

/** The paths that any word of a command could stand for. */
export function filesNamedBy(command: string): string[] {
  return pathsOf(wordsOf(command), command);
}

/** The paths that a command could run as programs. */
export function filesRunBy(command: string): string[] {
  return pathsOf(
    [...command.matchAll(PROGRAM)].flatMap(([, word = ""]) => wordsOf(word)),
    command,
  );
}

function wordsOf(command: string): string[] {
  const quoted = [...command.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return [...quoted, ...command.split(/[\s;&|<>()"'`=,]+/)].filter(Boolean);
}

function pathsOf(words: string[], command: string): string[] {
  const folders = [".", ...wordsOf(command).filter((_, index, all) => all[index - 1] === "cd")];
  return words.flatMap((word) =>
    // Any tail of `$PWD/ci/gate.sh` or `/work/app/gate.sh` may be the part inside the workspace.
    /^[/$~]/.test(word)
      ? [...word.matchAll(/\/(?=(.+))/g)].map(([, rest = ""]) => posix.normalize(rest))
      : folders.map((folder) => posix.join(folder, word)),
  );
}
