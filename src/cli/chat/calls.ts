import { diffLines } from "diff";
import { isObject, type JsonObject } from "../../types/json.js";
import type { ToolCall, ToolResult } from "../../types/transcript.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { briefCall } from "../views/call.js";
import { count } from "../views/figures.js";

// A call and its result, folded to a few lines.

const DIFF_LINES = 24;
/** Unchanged lines that are shown on each side of a change. */
const CONTEXT = 2;
const WIDEST = 400;

/** The end of a text, which is where a command says how it went. */
export function lastLines(text: string, most: number): Line[] {
  const lines = block(text.slice(-most * WIDEST * 4), "").filter((line) => line.trim());
  const shown = lines.slice(-most).map((line) => `  ${line.slice(line.lastIndexOf("\r") + 1).slice(0, WIDEST)}`);
  return [...(lines.length > most ? ["  …"] : []), ...shown].map((line) => toned("dim", line));
}

/** The lines of a failed check that say most. Test runners end with totals, so the end alone says little. */
export function failureLines(text: string, most: number): Line[] {
  const lines = block(text, "").filter((line) => /^\s*(not ok|FAIL(ED)?\b|✖|✗|×|E {2})|error\b.*\w{2}/i.test(line));
  return lastLines(
    lines.length > 0
      ? lines
          .slice(0, most)
          .map((line) => line.trim())
          .join("\n")
      : text,
    most,
  );
}

export function callLines(call: ToolCall | undefined, { tool, text, isError }: ToolResult & { tool: string }): Line[] {
  // Their outcomes have lines of their own.
  if (tool === "complete" || tool === "propose_plan") return [];
  const args = isObject(call?.args) ? call.args : {};
  const title = brief(briefCall(tool, args), 90);
  if (isError) return [[toned("bad", "✗ "), title], toned("dim", `  ${brief(text, 240)}`)];

  const mark = toned("good", "● ");
  // The rest of what a background command returns is advice for the model.
  if (tool === "bash" && args.background) return [[mark, title, toned("dim", ` · ${brief(text.split(".")[0] ?? "")}`)]];
  if (tool === "bash") return [[mark, title], ...lastLines(text, 4)];
  const change = changeOf(tool, args);
  if (change) return [[mark, title, toned("dim", placeIn(text))], ...diffOf(...change)];
  const lines = text.trimEnd().split("\n").length;
  return [[mark, title, toned("dim", ` · ${lines > 1 ? count(lines, "line") : brief(text, 80)}`)]];
}

/** Where a file was changed, as the tool's result says it. */
function placeIn(result: string): string {
  const line = /^Edited .* at line (\d+)/.exec(result)?.[1];
  return line ? `:${line}` : result.startsWith("Replaced") ? " (all of it)" : "";
}

function changeOf(tool: string, args: JsonObject): [before: string, after: string] | null {
  const [before, after] =
    tool === "write" ? ["", args.content] : [args.old_text ?? args.old_string, args.new_text ?? args.new_string];
  const isChange = (tool === "write" || tool === "edit") && typeof before === "string" && typeof after === "string";
  return isChange ? [before, after] : null;
}

function diffOf(before: string, after: string): Line[] {
  const parts = diffLines(before, after, { ignoreNewlineAtEof: true, stripTrailingCr: true, timeout: 200 }) ?? [];
  const lines = parts.flatMap(({ value, added, removed }, index): Line[] => {
    const own = value
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map((line) => line.slice(0, WIDEST));
    if (added || removed) return own.map((line) => toned(added ? "good" : "bad", `  ${added ? "+" : "-"} ${line}`));
    const [head, tail] = [index > 0 ? CONTEXT : 0, index < parts.length - 1 ? CONTEXT : 0];
    const kept = own.length > head + tail + 1 ? [...own.slice(0, head), "…", ...own.slice(own.length - tail)] : own;
    return kept.map((line) => toned("dim", `    ${line}`));
  });
  const rest = lines.length - DIFF_LINES;
  return rest > 1 ? [...lines.slice(0, DIFF_LINES), toned("dim", `  … and ${rest} more lines: /diff`)] : lines;
}
