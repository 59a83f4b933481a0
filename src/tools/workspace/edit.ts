import { z } from "zod";
import { Refusal } from "../../types/refusal.js";
import { lines, listed } from "../../types/text.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { decideRead } from "../gate/files.js";
import { offers } from "../policy.js";
import { defineTool } from "../tool.js";
import { textFileOf } from "./encoding.js";
import { bytesOf, replace } from "./files.js";
import { masked, unmaskEdit } from "./masked.js";
import { reachExisting } from "./missing.js";
import { explainMiss, lineNumbers, passage } from "./passages.js";

const LINES_AROUND = 2;
const LINES_NAMED = 10;

export const edit = defineTool({
  name: "edit",
  description: DESCRIPTIONS.edit.tool,
  schema: z.object({
    path: z.string().min(1),
    old_text: z.string().min(1, "it is empty. Give a passage of the file, or use write"),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),
  effect: "write",
  access: ({ path }) => [{ kind: "write", path }],
  async run({ path, old_text, new_text, replace_all }, context) {
    const { scope } = context;
    const target = await reachExisting(context, path, "write");
    // Nothing is awaited from here on, so two edits of one file cannot lose each other's change.
    const file = textFileOf(bytesOf(target));
    if (!file) throw new Refusal("binary_file", `${path} is a binary file. Change it with bash.`);
    const [givenOld = "", givenNew = ""] = [old_text, new_text].map((text) => flat(text.replace(/^\uFEFF/, "")));
    const content = flat(file.units);
    const [oldText, newText] = unmaskEdit(givenOld, givenNew, file.decode(content), scope);
    if (oldText === newText) throw new Refusal("no_change", "old_text and new_text are the same. Nothing was changed.");
    // Leave to write is not leave to read.
    const mayShow = offers(scope.policy, "read") && decideRead(target, scope).verdict === "allow";

    const [before, after] = [file.encode(oldText), file.encode(newText)];
    const first = before ? content.indexOf(before) : -1;
    if (!before || first < 0) {
      const why = mayShow
        ? explainMiss(masked(file.decode(content), scope), givenOld, givenNew)
        : "Copy the passage exactly.";
      throw new Refusal("no_match", `old_text is not in ${path}. ${why}`);
    }
    if (after === undefined) {
      const advice = "Write it as an escape, or convert the file with iconv first.";
      const lacking = /[^\0-\xFF]/u.exec(newText)?.[0];
      throw new Refusal("bad_encoding", `${path} is not UTF-8, and cannot hold the ${lacking} in new_text. ${advice}`);
    }
    // Matches that overlap make a passage ambiguous too.
    const starts = matches(content, before, replace_all ? before.length : 1, replace_all ? Infinity : LINES_NAMED);
    if (starts.length > 1 && !replace_all) {
      const advice = "Add lines to make it unique, or set replace_all.";
      const where = [...new Set(lineNumbers(content, starts))].join(", ");
      throw new Refusal("many_matches", `old_text is in ${path} more than once, at line ${where}. ${advice}`);
    }

    const edited = spliced(file.units, starts, before, after);
    replace(target, file.bytes(edited), scope);
    const moved = starts.map((start, index) => start + index * (after.length - before.length));
    const [line = 1, ...others] = new Set(lineNumbers(flat(edited), moved));
    const last = line + after.replace(/\n$/, "").split("\n").length - 1;
    const places = starts.length > 1 ? ` in ${starts.length} places,` : "";
    return lines(
      `Edited ${path}${places} at line ${listed([line, ...others].map(String), LINES_NAMED)}.`,
      mayShow && passage(masked(file.decode(flat(edited)), scope), line - LINES_AROUND, last + LINES_AROUND),
    );
  },
});

function flat(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

function matches(content: string, part: string, step: number, most: number): number[] {
  const starts: number[] = [];
  for (let at = content.indexOf(part); at >= 0 && starts.length < most; at = content.indexOf(part, at + step)) {
    starts.push(at);
  }
  return starts;
}

/** Replaces `before` at each of `starts`, which are places in the units without their CRs. */
function spliced(units: string, starts: number[], before: string, after: string): string {
  // What both texts begin and end with stays as it is, whichever line breaks it has.
  const shortest = Math.min(before.length, after.length);
  let [lead, trail] = [0, 0];
  while (lead < shortest && before[lead] === after[lead]) lead++;
  while (lead + trail < shortest && before.at(-1 - trail) === after.at(-1 - trail)) trail++;
  const middle = after.slice(lead, after.length - trail);

  let [crs, nextCr] = [0, units.indexOf("\r\n")];
  const unflattened = (index: number): number => {
    for (; nextCr >= 0 && nextCr < index + crs; nextCr = units.indexOf("\r\n", nextCr + 2)) crs++;
    return index + crs;
  };
  const lastBreak = units.lastIndexOf("\n");
  let [result, done, lineEnd] = ["", 0, -1];
  for (const start of starts) {
    const from = unflattened(start + lead);
    if (lineEnd < from) lineEnd = from > lastBreak ? lastBreak : units.indexOf("\n", from);
    result += units.slice(done, from) + middle.replaceAll("\n", units[lineEnd - 1] === "\r" ? "\r\n" : "\n");
    done = unflattened(start + before.length - trail);
  }
  return result + units.slice(done);
}
