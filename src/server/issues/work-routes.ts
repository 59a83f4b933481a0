import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { userPrincipal } from "../../issues/access.js";
import { draftPullRequest, jobToPublish, stopWatching } from "../../issues/pulls/asking.js";
import { issueNamed } from "../../issues/queries.js";
import { record } from "../../issues/timeline.js";
import { workOf } from "../../issues/work.js";
import { jobOf } from "../../runtime/job.js";
import { Refusal } from "../../types/refusal.js";
import { checkSchema, texts } from "../jobs/schema.js";
import { doneSchema, lineSchema, route } from "../route.js";
import { withTransaction, withView } from "./records.js";

const deliverySchema = z.object({
  jobId: z.string(),
  issueNumber: z.number(),
  agentName: z.string(),
  checked: z.boolean().describe("A check that someone other than the author set has passed."),
  checks: z.array(checkSchema),
  patch: z.string().optional().describe("What it changed, if it worked in the project's folder and not on a branch."),
});

const workSchema = z
  .object({
    branch: z.string().nullable().describe("Shared with its parent and children. null if no agent has worked on one."),
    commit: z.string().nullable().describe("The branch's tip, which the patch shows."),
    paths: texts,
    patch: z.string().describe("What the branch adds to the project and to the work of its dependencies."),
    deliveries: z.array(deliverySchema).describe("The accepted jobs that changed files or ran checks, oldest first."),
    buildsOn: texts.describe("The issues, as `#12`, whose work an apply also writes. It is not in the patch."),
    taken: z.enum(["applied", "merged"]).nullable(),
    cannotApply: z.string().nullable().describe("Why the caller cannot apply it now."),
    cannotPublish: z.string().nullable().describe("Why the caller cannot ask for its pull request now."),
  })
  .meta({ id: "IssueWork" });

const getWork = route({
  name: "getIssueWork",
  method: "get",
  path: "/issues/{id}/work",
  summary: "Get what an issue's family has changed, and the results of its checks",
  reply: workSchema,
  async handle({ host, actor, params, read }) {
    const { applies, ...work } = await workOf(host, actor, params.id);
    const publishes = await withView({ actor, read }, (view) => jobToPublish(view, actor, params.id));
    const whyNot = (job: string | Refusal): string | null => (job instanceof Refusal ? job.message : null);
    return { ...work, cannotApply: whyNot(applies), cannotPublish: whyNot(publishes) };
  },
});

const applyWork = route({
  name: "applyIssueWork",
  method: "post",
  path: "/issues/{id}/apply",
  summary: "Bring the work on an issue's branch into the project's checkout",
  body: closedObject({
    commit: z.string().optional().describe("The one that was reviewed. Refused if there is a newer."),
  }),
  reply: z.object({ paths: texts, jobId: z.string().describe("Undoing this job takes the files back.") }),
  async handle({ body, ...call }) {
    const { host, actor, params } = call;
    const { applies: jobId, commit } = await workOf(host, actor, params.id);
    if (jobId instanceof Refusal) throw jobId;
    if (body.commit !== undefined && body.commit !== commit) {
      throw new Refusal("conflict", "The branch has changed since you read it. Review it again.", ["commit"]);
    }
    const paths = await jobOf(host, jobId).apply();
    return withTransaction(call, async (tx) => {
      const issue = await issueNamed(tx, params.id);
      if (paths.length > 0)
        await record(tx, issue, userPrincipal(actor.userId), { type: "applied", files: paths.length });
      return { paths, jobId };
    });
  },
});

const publishWork = route({
  name: "publishIssueWork",
  method: "post",
  path: "/issues/{id}/pull-request",
  summary: "Push the work on an issue's branch, open or update its pull request, and watch that",
  body: closedObject({
    base: lineSchema.optional().describe("The branch to merge into. Default: the one that the work started from."),
  }),
  reply: z.object({ notices: texts }),
  async handle({ body, ...call }) {
    const wish = { issue: call.params.id, ...body };
    return withTransaction(call, await draftPullRequest(call.host, (work) => withView(call, work), call.actor, wish));
  },
});

const stopWatch = route({
  name: "stopIssuePullRequest",
  method: "delete",
  path: "/issues/{id}/pull-request",
  summary: "Stop pushing to an issue's pull request and watching it. It stays open on the forge",
  reply: doneSchema,
  handle: (call) => withTransaction(call, (tx) => stopWatching(tx, call.actor, call.params.id).then(() => ({}))),
});

export const workRoutes = [getWork, applyWork, publishWork, stopWatch];
