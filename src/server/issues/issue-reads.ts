import { z } from "zod";
import { forField, idField } from "../../issues/fields.js";
import { issueNamed } from "../../issues/queries.js";
import { principalOf } from "../../issues/speaker.js";
import { find, select } from "../../issues/transaction.js";
import { projectNamed } from "../../people/projects.js";
import type { IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import { Refusal } from "../../types/refusal.js";
import { lineSchema } from "../fields.js";
import { pageFields, pageOf, pageSchema, rowAtCursor } from "../paging.js";
import { route } from "../route.js";
import { mapInTurn, withView } from "./call.js";
import { toIssue, toIssueJob, toListing } from "./issue-records.js";
import { issueJobSchema, issueListingSchema, issueSchema } from "./issue-schema.js";
import { statusSchema } from "./timeline-schema.js";

const FILTERS = ["status", "assigneeId", "parentId", "projectId"] as const;

/** An empty filter lets everything through. */
type Search = Record<(typeof FILTERS)[number] | "workspaceId" | "userId", string> & { before: number; limit: number };

const search = statement<Search, IssueRow>((db, p) =>
  db
    .selectFrom("issues")
    .selectAll()
    .where("workspaceId", "=", p.workspaceId)
    .where("number", "<", p.before)
    .where((eb) => eb.and(FILTERS.map((name) => eb.or([eb(p[name], "=", ""), eb(name, "=", p[name])]))))
    .where((eb) =>
      eb.or([
        eb(p.userId, "=", ""),
        eb("id", "in", eb.selectFrom("attentions").select("issueId").where("userId", "=", p.userId)),
      ]),
    )
    .orderBy("number", "desc")
    .limit(p.limit),
);

const listIssues = route({
  name: "listIssues",
  method: "get",
  path: "/issues",
  summary: "List issues, newest first",
  query: z.object({
    ...pageFields,
    status: statusSchema.optional(),
    assigneeId: idField.optional(),
    parentId: idField.optional(),
    project: lineSchema.optional(),
    attention: z.stringbool().optional().describe("true: only those that were put before the caller."),
  }),
  reply: pageSchema(issueListingSchema),
  handle: ({ query, ...call }) =>
    withView(call, async (view) => {
      const { status = "", assigneeId = "", parentId: parent, project } = query;
      const parentId = parent === undefined ? "" : (await forField(["parentId"], issueNamed(view, parent))).id;
      const projectId = project === undefined ? "" : (await projectNamed(view.session, view.workspaceId, project)).id;
      const userId = query.attention ? call.actor.userId : "";
      // Issues of one millisecond keep their order only by number.
      const before = (await rowAtCursor(query, (id) => find(view, "issues", id)))?.number ?? 2 ** 31 - 1;
      const filters = { status, assigneeId, parentId, projectId, userId };
      const page = pageOf(await select(view, search, { ...filters, before, limit: query.limit + 1 }), query);
      return { ...page, items: await mapInTurn(page.items, (issue) => toListing(view, call.actor, issue)) };
    }),
});

const getIssue = route({
  name: "getIssue",
  method: "get",
  path: "/issues/{id}",
  summary: "Get an issue, by id or number, with its timeline and its jobs",
  runs: true,
  reply: issueSchema,
  handle: (call) =>
    withView(call, async (view) => {
      const { job } = await principalOf(view, call.actor);
      const issue = await issueNamed(view, call.params.id);
      if (!job || job.rootId === issue.rootId) return toIssue(view, call.actor, issue);
      throw new Refusal("forbidden", "A run may read only its own issue, and that issue's family.");
    }),
});

const getIssueJob = route({
  name: "getIssueJob",
  method: "get",
  path: "/issue-jobs/{id}",
  summary: "Get a job's issue, its lineage and its leader's decision",
  runs: true,
  reply: issueJobSchema,
  handle: ({ params, ...call }) =>
    withView(call, async (view) => {
      const isOwn = !call.actor.run || call.actor.run.jobId === params.id;
      const row = isOwn ? await find(view, "issueJobs", params.id) : undefined;
      const job = row && (await toIssueJob(view, call.actor, row));
      if (job) return job;
      throw new Refusal("not_found", "There is no such job on an issue. An issue lists its jobs.");
    }),
});

export const issueReads = [listIssues, getIssue, getIssueJob];
