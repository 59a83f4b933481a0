import { z } from "zod";
import { assignmentFields, memberSchema, poolTaskSchema } from "../../config/plan.js";
import { cancelAll } from "../../kernel/commands/tasks.js";
import { replan, send } from "../../protocols/client/lead.js";
import { describeJob, describeTask } from "../../protocols/client/report.js";
import * as text from "../../protocols/client/text.js";
import * as subagent from "../../protocols/subagent/text.js";
import { replanSchema } from "../../protocols/team/plan-tools.js";
import * as team from "../../protocols/team/text.js";
import { jobOf } from "../../runtime/job.js";
import type { Json } from "../../types/json.js";
import { isFinished } from "../../types/task.js";
import { head } from "../../types/text.js";
import type { ClientJobs } from "./jobs.js";
import { type Caller, waitForNews } from "./jobs.js";

const LONGEST_WAIT_SECONDS = 86_400;

export interface ClientTool<Args = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Args>;
  run(args: Args, jobs: ClientJobs, caller: Caller): Promise<string>;
}

const define = <Args>(tool: ClientTool<Args>): ClientTool => tool as ClientTool;
const job = z.string().optional().describe(text.JOB);
const started = (id: string): string => `Job ${id} has started. ${text.WAIT_NEXT}`;

const task = define({
  name: "task",
  description: text.TASK.tool,
  schema: z.strictObject({
    name: z.string().optional().describe(subagent.TASK.name),
    profile: z.string().optional().describe(subagent.TASK.profile),
    ...assignmentFields,
    background: z.boolean().optional().describe(text.TASK.background),
  }),
  async run({ background, name = "subagent", ...assignment }, jobs, caller) {
    const id = await jobs.start({ goal: head(assignment.goal, 500), members: [{ name, ...assignment }] });
    return background ? started(id) : waitForNews(jobs, id, caller);
  },
});

const create = define({
  name: "team_create",
  description: text.TEAM_CREATE.tool,
  schema: z.strictObject({
    goal: z.string().describe(text.TEAM_CREATE.goal),
    checks: z.array(z.string()).optional().describe(text.TEAM_CREATE.checks),
    members: z.array(memberSchema).min(1).max(8).describe(team.TEAM_CREATE.members),
    tasks: z.array(poolTaskSchema).optional().describe(team.TEAM_CREATE.tasks),
  }),
  run: async (plan, jobs) => started(await jobs.start(plan)),
});

const wait = define({
  name: "team_wait",
  description: text.TEAM_WAIT.tool,
  schema: z.strictObject({
    job,
    timeout_seconds: z.number().positive().max(LONGEST_WAIT_SECONDS).optional().describe(text.TEAM_WAIT.timeout),
  }),
  run: async (args, jobs, caller) => waitForNews(jobs, await jobs.find(args.job), caller, args.timeout_seconds),
});

const status = define({
  name: "team_status",
  description: text.TEAM_STATUS.tool,
  schema: z.strictObject({ job, task: z.string().optional().describe(text.TEAM_STATUS.task) }),
  run: async (args, jobs) =>
    jobs.host.kernel.query(await jobs.find(args.job), (tx) =>
      args.task ? describeTask(tx, args.task) : describeJob(tx),
    ),
});

const message = define({
  name: "team_send_message",
  description: team.SEND.tool,
  schema: z.strictObject({ job, to: z.string().describe(team.SEND.to), text: z.string() }),
  async run(args, jobs) {
    const id = await jobs.find(args.job);
    const outcome = await jobs.host.kernel.command(id, (tx) => send(tx, args.to, args.text));
    await jobs.keepGoing(id);
    return outcome;
  },
});

const change = define({
  name: "team_replan",
  description: `${team.TEAM_REPLAN.tool} ${text.TEAM_REPLAN}`,
  schema: replanSchema.extend({ job }),
  async run({ job: given, ...changes }, jobs) {
    const id = await jobs.find(given);
    const setting = await jobs.setting();
    const outcome = await jobs.host.kernel.transact((command) => replan(command, id, setting, changes as Json));
    await jobs.keepGoing(id);
    return outcome;
  },
});

const stop = define({
  name: "team_stop",
  description: text.TEAM_STOP,
  schema: z.strictObject({ job }),
  async run(args, jobs) {
    const { host } = jobs;
    const id = await jobs.find(args.job);
    await host.kernel.command(id, async (tx) => {
      const root = await tx.root();
      if (!isFinished(root.status)) await cancelAll(tx, [root], "Its lead stopped it.");
    });
    // With nothing left to cancel, this only sees the job to its end.
    await jobOf(host, id).stop();
    return host.kernel.query(id, describeJob);
  },
});

/** There is no tool to approve with: that is for people. */
export const clientTools: ClientTool[] = [task, create, wait, status, message, change, stop];
