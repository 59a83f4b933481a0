import { head } from "../../types/text.js";
import { MAX_COLUMNS, numbered } from "../output.js";

// What `edit` shows of a file. Every text here has plain line breaks.

const CHANGE_LINES = 12;
const MISS_LINES = 30;
/** Two passages that share less of their letter triples than this have nothing to do with each other. */
const LEAST_LIKENESS = 0.4;
const LINE_NUMBER = /^ *\d+(\t|→|: |$)/;

/** The line of each of these places, which are in order. */
export function lineNumbers(text: string, places: number[]): number[] {
  let [line, next] = [1, text.indexOf("\n")];
  return places.map((place) => {
    for (; next >= 0 && next < place; next = text.indexOf("\n", next + 1)) line++;
    return line;
  });
}

/** These lines as `read` shows them, without their middle if they are many. */
export function passage(text: string, from: number, to: number, most = CHANGE_LINES): string {
  const first = Math.max(from, 1);
  const wanted = text ? rowsOf(text).slice(first - 1, to) : [];
  const shown = numbered(
    wanted.map((line) => head(line, MAX_COLUMNS)),
    first,
  );
  if (shown.length > most + 1) shown.splice(most / 2, shown.length - most, "…");
  return shown.join("\n");
}

/** Why `oldText` is not in a file, and what is there instead. */
export function explainMiss(text: string, oldText: string, newText: string): string {
  const given = rowsOf(oldText);
  const bare = given.map((line) => line.replace(LINE_NUMBER, ""));
  // The first line is often copied from after its number.
  const isNumbered = given.slice(given.length > 1 ? 1 : 0).every((line) => LINE_NUMBER.test(line));
  const numbers = "The line numbers that read shows are not in the file: leave them out of old_text and new_text.";
  if (isNumbered && text.includes(bare.join("\n"))) return numbers;

  const [rows, wanted] = [rowsOf(text), isNumbered ? bare : given];
  const start = nearestStart(rows, wanted);
  if (start === undefined) return "Nothing like it is there. Read the file, and copy the passage exactly.";
  const window = rows.slice(start, start + wanted.length);
  const known = new Set(wanted);
  const differing = window.findIndex((line) => !known.has(line));
  const from = window.length > MISS_LINES ? start + Math.max(differing - 3, 0) : start;
  const shown = passage(text, from, Math.min(start + window.length, from + MISS_LINES) + 1, Infinity);
  const around = rows.slice(Math.max(start - 1, 0), start + window.length + 1).join("\n");
  const hints = [
    isNumbered && numbers,
    squeezed(text).includes(squeezed(oldText)) && "It is there with other white space.",
    squeezed(newText) && !oldText.includes(newText) && around.includes(newText) && "new_text is there already.",
    oldText.includes("\uFFFD") && "\uFFFD stands for a byte that is not UTF-8: choose a passage without it.",
  ];
  return [...hints.filter(Boolean), `The nearest passage:\n${shown}`].join(" ");
}

/** Where the run of rows starts that is most like `wanted`, by the letter triples that they share. */
function nearestStart(rows: string[], wanted: string[]): number | undefined {
  const triples = (line = ""): string[] => {
    const letters = ` ${squeezed(line).toLowerCase()} `;
    return Array.from({ length: letters.length - 2 }, (_, at) => letters.slice(at, at + 3));
  };
  const all = wanted.flatMap(triples);
  // For each triple, how many more `wanted` has than the run.
  const lacking = new Map<string, number>();
  for (const triple of all) lacking.set(triple, (lacking.get(triple) ?? 0) + 1);

  let [shared, size, most] = [0, 0, LEAST_LIKENESS];
  let best: number | undefined;
  const count = (line: string | undefined, step: 1 | -1): void => {
    for (const triple of triples(line)) {
      size += step;
      const was = lacking.get(triple);
      if (was === undefined) continue;
      lacking.set(triple, was - step);
      if (Math.max(was, was - step) > 0) shared += step;
    }
  };
  for (const [index, row] of rows.entries()) {
    count(row, 1);
    count(rows[index - wanted.length], -1);
    // A passage may be a small part of its lines, so what else they hold counts for little.
    const likeness = shared / (all.length + Math.min((size - shared) / 4, all.length / 2));
    if (likeness > most) [most, best] = [likeness, Math.max(index - wanted.length + 1, 0)];
  }
  return best;
}

function rowsOf(text: string): string[] {
  return text.replace(/\n$/, "").split("\n");
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}
