import type { Cause, IssueJobRow, IssueRow } from "../store/squad-schema.js";
import { lines, paragraphs } from "../types/text.js";
import { quoted } from "./prompts.js";
import { labelOf } from "./queries.js";
import { editNote, nameOf } from "./scene.js";
import { find, type View } from "./transaction.js";

/** What a job starts with: the issue, and whatever triggered it, as these read now. */
export async function goalOf(view: View, issue: IssueRow, job: IssueJobRow): Promise<string> {
  const causes: string[] = [];
  for (const cause of job.causes) causes.push(await describe(view, cause));
  return paragraphs(labelOf(issue), issue.body, "## Why you were woken", ...causes);
}

async function describe(view: View, cause: Cause): Promise<string> {
  if (cause.type === "assignment") return "The issue was assigned to you.";
  if (cause.type !== "comment") return cause.text;
  const comment = await find(view, "timeline", cause.commentId);
  if (comment?.entry.type !== "comment") throw new Error(`A job rests on ${cause.commentId}, which is no comment.`);
  const { author, entry } = comment;
  const who = `${await nameOf(view, author)} (${author.type})`;
  return lines(`${who} commented${await editNote(view, author, entry)}:`, quoted(entry.body));
}
