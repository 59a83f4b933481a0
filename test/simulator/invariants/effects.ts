import type { MemberRow } from "../../../src/store/schema.js";
import type { Book } from "../ledger.js";
import { DIR, world } from "../world.js";
import { GROWS, within } from "./permissions.js";

// What reaches the disk and the shell is signed `job:member:mark`.

function authorOf(signature: string): { book: Book; member: MemberRow } {
  const [jobId = "", memberId] = signature.split(":");
  const book = world.ledger.books.get(jobId) as Book;
  world.expect(!world.effects.has(signature), "no call is repeated in silence", `${signature} took effect twice`);
  world.effects.add(signature);
  return { book, member: book.members[Number(memberId) - 1] as MemberRow };
}

export function checkWrite(absolute: string, signature: string): void {
  world.count("files written");
  const { book, member } = authorOf(signature);
  const path = absolute.replace(`${DIR}/`, "").replace(/.*\/worktrees\/[\w-]+\//, "");
  const isDenied = path.endsWith("secret") || (path.endsWith("/b") && member.policy.deny.includes("Edit(**/b)"));
  world.expect(!isDenied && within(path, member.policy.roots), GROWS, `"${member.name}" wrote ${path}`);

  // A write that was allowed may land just after its run was told to stop.
  const run = book.runs[(member.runId ?? 0) - 1];
  if (run?.stop !== null || run.node.pid !== world.scheduler.current.pid) return;
  const roots = book.tasks[(run.taskId ?? 0) - 1]?.assignment.roots ?? [];
  world.expect(within(path, roots), GROWS, `"${member.name}" wrote ${path}, outside its task's roots`);
}

export function checkCommand(command: string): void {
  const [program, signature] = command.split(" ");
  if (!signature?.includes(":")) return;
  world.count("commands run");
  const { book, member } = authorOf(signature);
  const isApproved = book.approvals.some(
    ({ status, memberId, request }) =>
      status === "approved" && memberId === member.id && JSON.stringify(request.args).includes(command),
  );
  const isAllowed = program !== "deploy" || isApproved || book.job.granted.length > 0;
  world.expect(isAllowed, GROWS, `"${member.name}" ran ${command} with no approval`);
}
