import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { userPrincipal } from "../../issues/access.js";
import { issueNamed } from "../../issues/queries.js";
import { record } from "../../issues/timeline.js";
import { workOf } from "../../issues/work.js";
import { jobOf } from "../../runtime/job.js";
import { Refusal } from "../../types/refusal.js";
import { checkSchema, texts } from "../jobs/schema.js";
import { route } from "../route.js";
import { withTransaction } from "./records.js";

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
  })
  .meta({ id: "IssueWork" });

const getWork = route({
  name: "getIssueWork",
  method: "get",
  path: "/issues/{id}/work",
  summary: "Get what an issue's family has changed, and the results of its checks",
  reply: workSchema,
  async handle({ host, actor, params }) {
    const { applies, ...work } = await workOf(host, actor, params.id);
    return { ...work, cannotApply: applies instanceof Refusal ? applies.message : null };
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

export const workRoutes = [getWork, applyWork];
