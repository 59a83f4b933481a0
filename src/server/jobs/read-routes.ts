import { z } from "zod";
import { managesJob, readableJob } from "../../people/job-access.js";
import { projectNamed } from "../../people/projects.js";
import type { Actor } from "../../people/users.js";
import type { Host } from "../../runtime/host.js";
import { jobOf } from "../../runtime/job.js";
import { Refusal } from "../../types/refusal.js";
import { JOB_STATES } from "../../types/status.js";
import { pageFields, pageOf, pageSchema, positionOf } from "../paging.js";
import { lineSchema, route } from "../route.js";
import { issueOfJob, jobsInNeed, jobsMatching, pendingApprovals } from "./listings.js";
import { approvalSchema, diffSchema, jobListingSchema, jobSchema, turnSchema } from "./schema.js";

const listJobs = route({
  name: "listJobs",
  method: "get",
  path: "/jobs",
  summary: "List the workspace's jobs, newest first",
  query: z.object({
    ...pageFields,
    state: z.enum(JOB_STATES).optional(),
    project: lineSchema.optional().describe("A project's id or name."),
    originatorId: lineSchema.optional(),
    idPrefix: lineSchema.optional(),
    q: z
      .string()
      .max(200)
      .optional()
      .describe("Words that are all in its goal, or in what people said to it or were told."),
  }),
  reply: pageSchema(jobListingSchema),
  handle: ({ actor, query, read }) =>
    read(async (session) => {
      const { state = "", originatorId = "", idPrefix = "", project } = query;
      const projectId = project ? (await projectNamed(session, actor.workspaceId, project)).id : "";
      const page = { ...actor, ...positionOf(query, "newest"), limit: query.limit + 1 };
      return pageOf(
        await jobsMatching(session, { ...page, state, projectId, originatorId, idPrefix }, query.q?.trim()),
        query,
      );
    }),
});

const listNeeds = route({
  name: "listNeeds",
  method: "get",
  path: "/needs-you",
  summary: "List the jobs that the caller may steer and that ask something, are paused, or failed in the last week",
  query: z.object(pageFields),
  reply: pageSchema(z.object({ job: jobListingSchema, approvals: z.array(approvalSchema) }).meta({ id: "Need" })),
  handle: ({ actor, query, read }) =>
    read(async (session) => {
      const jobs = await jobsInNeed(session, { ...actor, ...positionOf(query, "newest"), limit: query.limit + 1 });
      const page = pageOf(jobs, query);
      const items = [];
      for (const job of page.items) items.push({ job, approvals: await pendingApprovals(session, job.id) });
      return { ...page, items };
    }),
});

/** As with `team_status`, only a member of the team sees its job. */
async function checkRunSees(host: Host, { jobId, runId }: NonNullable<Actor["run"]>, id: string): Promise<void> {
  const { role } = await host.kernel.query(jobId, async (tx) => tx.members.get((await tx.runs.get(runId)).memberId));
  if (id === jobId && (role === "lead" || role === "teammate")) return;
  throw new Refusal("forbidden", "A run's token reads only the job whose team it is on.");
}

const getJob = route({
  name: "getJob",
  method: "get",
  path: "/jobs/{id}",
  summary: "Get a job's status record",
  runs: true,
  reply: jobSchema,
  async handle({ host, actor, params, read }) {
    const job = await read((session) => readableJob(session, actor, params.id));
    if (actor.run) await checkRunSees(host, actor.run, job.id);
    const { projectId, originatorId } = job;
    const issue = await read((session) => issueOfJob(session, job.id));
    const status = await jobOf(host, job.id).status();
    return { ...status, projectId, originatorId, issue, canManage: managesJob(actor, job) };
  },
});

const getDiff = route({
  name: "getJobDiff",
  method: "get",
  path: "/jobs/{id}/diff",
  summary: "Get what a job, or one task or turn of it, has changed",
  query: z.object({ task: lineSchema.optional(), turn: turnSchema }),
  reply: diffSchema,
  async handle({ host, actor, params, query, read }) {
    const { id } = await read((session) => readableJob(session, actor, params.id));
    return jobOf(host, id).diff(query);
  },
});

export const readRoutes = [listJobs, listNeeds, getJob, getDiff];
