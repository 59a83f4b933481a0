import { z } from "zod";
import { openApprovals, QUESTION, requestApproval, spendApprovals, waitFor } from "../../kernel/commands/approvals.js";
import { checkMessage, sendMessage } from "../../kernel/commands/messages.js";
import { addressIn, addressText, sendOut } from "../../kernel/commands/outbox.js";
import { Waiting } from "../../kernel/commands/runs.js";
import { restUntilWoken } from "../../kernel/commands/turns.js";
import { jobStatus } from "../../kernel/queries/status.js";
import { defineJobTool, type JobTool } from "../../tools/job-tool.js";
import type { MemberRecord, TaskRecord } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { head, lines, listed } from "../../types/text.js";
import * as text from "./text.js";

const MOST_SHOWN = 100;

const send = defineJobTool({
  name: "team_send_message",
  description: text.SEND.tool,
  schema: z.object({
    to: z.string().describe(text.SEND.to),
    text: z.string(),
    wait_for_reply: z.boolean().optional().describe(text.SEND.wait),
  }),
  run: (args, call) =>
    call.commit(async (tx, { member }) => {
      const address = await addressIn(tx, args.to);
      if (address) await sendOut(tx, member, address, args.text);
      const { reached, refused } = address
        ? { reached: [addressText(address)], refused: [] }
        : await sendMessage(tx, member, args.to, args.text);
      const left = refused.length > 0 && `Not sent to ${listed(refused)}. ${text.TALKED_OUT}`;
      if (reached.length === 0) return { text: lines(left), isError: true };
      if (args.wait_for_reply) restUntilWoken(tx, member, listed(reached, 3));
      return lines(`Sent to ${listed(reached)}.`, left);
    }),
});

function standingOf({ name, status, owner, version, waitingFor, failure, deliveries }: TaskRecord): string {
  const waits = waitingFor && `waits for ${head(JSON.stringify(waitingFor), 200)}`;
  const result = status === "completed" ? deliveries.at(-1)?.summary : failure?.message;
  const facts = [status, version > 1 && `version ${version}`, owner && owner !== name && `with ${owner}`, waits];
  return `- ${name}: ${facts.filter(Boolean).join(", ")}${result ? `. ${head(result, 200)}` : ""}`;
}

function section<Item>(title: string, items: Item[], line: (item: Item) => string): string {
  const more = items.length > MOST_SHOWN && `- and ${items.length - MOST_SHOWN} more`;
  return items.length > 0 ? lines(`${title}:`, ...items.slice(0, MOST_SHOWN).map(line), more) : "";
}

const status = defineJobTool({
  name: "team_status",
  description: text.TEAM_STATUS,
  schema: z.object({}),
  async run(_, call) {
    const isRepeat = call.memo.has("team_status");
    call.memo.set("team_status", true);
    return call.commit(async (tx) => {
      if (isRepeat) return text.NO_POLLING;
      const { tasks, members } = await jobStatus(tx);
      const team = tasks.filter(({ kind }) => kind === "team");
      team.sort((left, right) => Number(isFinished(left.status)) - Number(isFinished(right.status)));
      const teammates = members.filter(({ role }) => role === "teammate");
      const inHand = new Map(team.filter(({ status }) => status === "in_progress").map((task) => [task.owner, task]));
      const doing = ({ name, status, profile }: MemberRecord): string => {
        const task = inHand.get(name);
        return `- ${name} (${profile}): ${status}${task ? `, on "${task.name}" after ${task.steps} steps` : ""}`;
      };
      return lines(section("Tasks", team, standingOf), section("Members", teammates, doing)) || "There is no team.";
    });
  },
});

export const askUser = defineJobTool({
  name: QUESTION,
  description: text.ASK_USER,
  schema: z.object({ question: z.string() }),
  async run({ question }, call) {
    const ask = { tool: QUESTION, args: { question }, reason: question, like: [] };
    const asked = await call.act(async (tx, { member }) => {
      checkMessage(tx, question);
      const isOpen = (await openApprovals(tx, member)).some(({ request }) => request.tool === QUESTION);
      return call.attended || isOpen ? requestApproval(tx, member, ask) : null;
    });
    if (asked?.status === "pending" && call.attended) throw new Waiting(waitFor(asked));
    return call.commit(async (tx, { member }) => {
      await spendApprovals(tx, member, [ask]);
      if (asked?.status === "approved") return `The person answers: ${asked.answer}`;
      return asked?.status === "denied" ? lines("The person declined to answer.", asked.answer) : text.NOBODY_THERE;
    });
  },
});

/** For everyone in a team. */
export const talkTools: JobTool[] = [status, send];
