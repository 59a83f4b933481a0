import type { Json, JsonObject } from "../../types/json.js";
import type { ApprovalRecord, JobStatus } from "../../types/status.js";
import { block, brief, type Line, toned } from "../terminal/line.js";

/** The arguments that say most about a call, best first. */
const TELLING = ["command", "url", "pattern", "path", "to", "name", "key", "question", "summary", "reason"];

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

/** The Markdown of a plan that waits for approval, or `null` for any other request. */
export function planIn({ tool, args }: ApprovalRecord): string | null {
  return tool === "propose_plan" ? String(fieldsOf(args).plan) : null;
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
  if (approval.choices) {
    const how = "    `muster diff --task NAME` shows each one's changes.";
    return [[toned("warn", `? ${reason}`), toned("dim", `  (approval ${id})`)], toned("dim", how)];
  }
  const plan = planIn(approval);
  if (plan !== null)
    return [[toned("warn", `? ${member} proposes a plan`), toned("dim", `  (approval ${id})`)], ...block(plan, "    ")];
  return [
    [toned("warn", `? ${member} asks to use ${tool}`), toned("dim", `  (approval ${id})`)],
    ...(deniedBefore === null
      ? []
      : [toned("bad", `  Denied before: ${brief(deniedBefore, 400) || "no reason given"}`)]),
    ...exactCall(args),
    toned("dim", `  Why it asks: ${brief(reason, 400)}`),
  ];
}
