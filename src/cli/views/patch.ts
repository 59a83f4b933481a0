import { type Line, type Tone, toned } from "../terminal/line.js";

const TONES: [RegExp, Tone][] = [
  [/^(diff |\+\+\+ |--- )/, "strong"],
  [/^# /, "warn"],
  [/^@@/, "busy"],
  [/^\+/, "good"],
  [/^-/, "bad"],
];

export function patchLines(patch: string): Line[] {
  return patch
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line) => {
      const tone = TONES.find(([pattern]) => pattern.test(line))?.[1];
      return tone ? toned(tone, line) : line;
    });
}
