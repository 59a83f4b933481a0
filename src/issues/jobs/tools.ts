import { z } from "zod";
import type { Command } from "../../kernel/kernel.js";
import { DECISIONS, ISSUE_STATUSES, type IssueJobRow, type IssueRow } from "../../store/squad-schema.js";
import { defineJobTool, type JobTool } from "../../tools/job-tool.js";
import { mapStrings } from "../../types/json.js";
import { lines } from "../../types/text.js";
import { activeJob, agentPrincipal } from "../access.js";
import { postComment } from "../comments/comments.js";
import { bodyField, commentField, dependenciesField, idField, partyField, reasonField, titleField } from "../fields.js";
import type { Changed } from "../issues.js";
import { createAsAgent } from "../issues.js";
import { moveAsAgent } from "../status.js";
import { get, type IssueTransaction } from "../transaction.js";
import { readIssue } from "./briefing.js";
import { recordDecision } from "./ending.js";
import { describeTrigger, TOOLS } from "./prompts.js";

export type OpenTurn = (command: Command, jobId: string) => Promise<{ tx: IssueTransaction; job: IssueJobRow }>;

/** The tools of agents on issues, by what they are for. */
export function issueTools(open: OpenTurn): Record<"onIssue" | "quickCreate" | "record", JobTool[]> {
  function tool<Args>(
    name: string,
    description: string,
    schema: z.ZodType<Args>,
    act: (args: Args, tx: IssueTransaction, job: IssueJobRow) => Promise<string>,
  ): JobTool {
    return defineJobTool({
      name,
      description,
      schema,
      run: (args, call) =>
        call.commit(async (jobTx, _acting, command) => {
          const { tx, job } = await open(command, jobTx.job.id);
          // What an agent writes here is shown to the whole workspace.
          return act(mapStrings(args, call.redact), tx, job);
        }),
    });
  }

  const comment = z.object({ body: commentField, reply_to: idField.optional().describe("A comment's id.") });
  const child = z.object({
    title: titleField,
    body: bodyField,
    assignee: partyField.optional().describe("The type and the id in its mention."),
    depends_on: dependenciesField.optional().describe('Issues by id, or by number as in "#12".'),
  });
  const decision = z.object({ outcome: z.enum(DECISIONS), reason: reasonField });

  return {
    onIssue: [
      tool("issue_read", TOOLS.issue_read, z.object({}), async (_, tx, job) =>
        readIssue(tx, await issueOf(tx, job), job),
      ),
      tool("issue_comment", TOOLS.issue_comment, comment, async ({ body, reply_to: replyTo }, tx, job) => {
        const { entry } = await postComment(tx, await issueOf(tx, job), agentPrincipal(job), { body, replyTo });
        return lines(
          entry.triggers.length > 0 ? "Posted." : "Posted. It woke nobody.",
          ...entry.triggers.map(describeTrigger),
        );
      }),
      tool("issue_create", TOOLS.issue_create, child, async ({ depends_on: dependsOn, ...fields }, tx, job) =>
        created(await createAsAgent(tx, await activeJob(tx, job.id), { ...fields, dependsOn })),
      ),
      tool(
        "issue_status",
        TOOLS.issue_status,
        z.object({ status: z.enum(ISSUE_STATUSES) }),
        async ({ status }, tx, job) => {
          await moveAsAgent(tx, await issueOf(tx, job), agentPrincipal(job), status);
          return `The issue is ${status}.`;
        },
      ),
    ],
    quickCreate: [
      tool("issue_create", TOOLS.quick_create, child.pick({ title: true, body: true }), async (fields, tx, job) =>
        created(await createAsAgent(tx, await activeJob(tx, job.id), fields)),
      ),
    ],
    record: [
      tool("squad_record", TOOLS.squad_record, decision, async ({ outcome, reason }, tx, job) => {
        await recordDecision(tx, job, outcome, reason);
        return "Recorded. Your turn is over.";
      }),
    ],
  };
}

async function issueOf(tx: IssueTransaction, job: IssueJobRow): Promise<IssueRow> {
  return get(tx, "issues", (await activeJob(tx, job.id)).issueId ?? "");
}

function created({ issue, triggers }: Changed): string {
  return lines(
    `Created #${issue.number} (id ${issue.id}).`,
    issue.held && "Its assignee starts once its dependencies are in review or done.",
    ...triggers.map(describeTrigger),
  );
}
