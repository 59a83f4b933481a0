import { z } from "zod";
import type { Command } from "../kernel/kernel.js";
import { DECISIONS, ISSUE_STATUSES, type IssueJobRow, type IssueRow } from "../store/squad-schema.js";
import { defineJobTool, type JobTool } from "../tools/job-tool.js";
import { lines } from "../types/text.js";
import { postComment } from "./comments.js";
import { recordDecision } from "./decision.js";
import { type Desk, get } from "./desk.js";
import { bodyField, commentField, dependenciesField, idField, partyField, reasonField, titleField } from "./fields.js";
import type { Changed } from "./issues.js";
import { describeTrigger, TOOLS } from "./prompts.js";
import { createAsAgent } from "./quick-create.js";
import { readIssue } from "./reading.js";
import { activeJob, agentSpeaker } from "./speaker.js";
import { moveAsAgent } from "./status.js";

export type OpenTurn = (command: Command, jobId: string) => Promise<{ desk: Desk; job: IssueJobRow }>;

/** The tools of agents on issues, by what they are for. */
export function issueTools(open: OpenTurn): Record<"onIssue" | "quickCreate" | "record", JobTool[]> {
  function tool<Args>(
    name: string,
    description: string,
    schema: z.ZodType<Args>,
    act: (args: Args, desk: Desk, job: IssueJobRow) => Promise<string>,
  ): JobTool {
    return defineJobTool({
      name,
      description,
      schema,
      run: (args, call) =>
        call.commit(async (tx, _acting, command) => {
          const { desk, job } = await open(command, tx.job.id);
          // What an agent writes here is shown to the whole workspace.
          const hidden = JSON.parse(JSON.stringify(args), (_, value) =>
            typeof value === "string" ? call.redact(value) : value,
          );
          return act(hidden, desk, job);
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
      tool("issue_read", TOOLS.issue_read, z.object({}), async (_, desk, job) =>
        readIssue(desk, await issueOf(desk, job)),
      ),
      tool("issue_comment", TOOLS.issue_comment, comment, async ({ body, reply_to: replyTo }, desk, job) => {
        const { entry } = await postComment(desk, await issueOf(desk, job), agentSpeaker(job), { body, replyTo });
        return lines(
          entry.triggers.length > 0 ? "Posted." : "Posted. It woke nobody.",
          ...entry.triggers.map(describeTrigger),
        );
      }),
      tool("issue_create", TOOLS.issue_create, child, async ({ depends_on: dependsOn, ...fields }, desk, job) =>
        created(await createAsAgent(desk, await activeJob(desk, job.id), { ...fields, dependsOn })),
      ),
      tool(
        "issue_status",
        TOOLS.issue_status,
        z.object({ status: z.enum(ISSUE_STATUSES) }),
        async ({ status }, desk, job) => {
          await moveAsAgent(desk, await issueOf(desk, job), agentSpeaker(job), status);
          return `The issue is ${status}.`;
        },
      ),
    ],
    quickCreate: [
      tool("issue_create", TOOLS.quick_create, child.pick({ title: true, body: true }), async (fields, desk, job) =>
        created(await createAsAgent(desk, await activeJob(desk, job.id), fields)),
      ),
    ],
    record: [
      tool("squad_record", TOOLS.squad_record, decision, async ({ outcome, reason }, desk, job) => {
        await recordDecision(desk, job, outcome, reason);
        return "Recorded. Your turn is over.";
      }),
    ],
  };
}

async function issueOf(desk: Desk, job: IssueJobRow): Promise<IssueRow> {
  return get(desk, "issues", (await activeJob(desk, job.id)).issueId ?? "");
}

function created({ issue, triggers }: Changed): string {
  return lines(
    `Created #${issue.number} (id ${issue.id}).`,
    issue.held && "Its assignee starts once its dependencies are in review or done.",
    ...triggers.map(describeTrigger),
  );
}
