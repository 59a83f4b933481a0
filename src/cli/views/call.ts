import type { Json, JsonObject } from "../../types/json.js";
import type { ApprovalRecord, JobStatus } from "../../types/status.js";
import { brief, type Line, toned } from "../terminal/line.js";

/** The arguments that say most about a call, best first. */
const TELLING = ["command", "pattern", "path", "to", "name", "key", "question", "summary", "reason"];

function fieldsOf(args: Json): JsonObject {
  return typeof args === "object" && args !== null && !Array.isArray(args) ? args : { arguments: args };
}

/** A call in a few words. */
export function briefCall(tool: string, args: Json): string {
  const fields = fieldsOf(args);
  const telling = TELLING.map((key) => fields[key]).find((value) => typeof value === "string");
  return brief(`${tool} ${telling ?? ""}`);
}

/** Every argument of a call with nothing cut or hidden, since a person decides on it. */
export function exactCall(args: Json, indent = "    "): string[] {
  return Object.entries(fieldsOf(args)).flatMap(([key, value]) => {
    const lines = (typeof value === "string" ? value : JSON.stringify(value ?? null)).split("\n");
    if (lines.length === 1) return [`${indent}${key}: ${lines[0]}`];
    return [`${indent}${key}:`, ...lines.map((line) => `${indent}  | ${line}`)];
  });
}

export function isQuestion(approval: Pick<ApprovalRecord, "tool">): boolean {
  return approval.tool === "ask_user";
}

export function pendingOf(status: JobStatus): ApprovalRecord[] {
  return status.approvals.filter((approval) => approval.status === "pending");
}

/** A heading, and then what a person needs to know to answer. */
export function requestLines(approval: ApprovalRecord): [Line, ...Line[]] {
  const { id, member, tool, args, reason, deniedBefore } = approval;
  if (isQuestion(approval)) {
    const question = String(fieldsOf(args).question ?? reason);
    return [toned("warn", `? ${member} asks you`), ...question.split(/\r?\n/).map((line) => `    ${line}`)];
  }
  return [
    [toned("warn", `? ${member} asks to use ${tool}`), toned("dim", `  (approval ${id})`)],
    ...(deniedBefore === null
      ? []
      : [toned("bad", `  Denied before: ${brief(deniedBefore, 400) || "no reason given"}`)]),
    ...exactCall(args),
    toned("dim", `  Why it asks: ${brief(reason, 400)}`),
  ];
}
