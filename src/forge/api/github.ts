import { z } from "zod";
import { paragraphs } from "../../types/text.js";
import type { CiResult, Comment, Forge, ForgeAccess, ForgeIssue, NewPull, Pull } from "./forge.js";
import {
  commitId,
  type Dialect,
  ForgeHttp,
  listOf,
  login,
  nullOn,
  PAGE_SIZE,
  Refused,
  text,
  time,
  webUrl,
} from "./http.js";

const GITHUB: Dialect = {
  name: "GitHub",
  root: "",
  headers: (token) => ({
    authorization: `Bearer ${token}`,
    accept: "application/vnd.github+json",
    "x-github-api-version": "2022-11-28",
  }),
  rights:
    "the `repo` scope, or else write access to contents and pull requests and read access to issues, checks, statuses and actions",
  pageSizeParameter: "per_page",
  // A full page keeps its ETag when another comes to follow it, so its cached `Link` proves nothing.
  isLastPage: (headers, onPage) => onPage < PAGE_SIZE && !headers.get("link")?.includes('rel="next"'),
};

const id = z.int();
const link = webUrl.nullable().catch(null);
const branch = z.object({ ref: z.string(), sha: commitId, repo: z.object({ id }).nullish() });
const repositoryReply = z.object({
  default_branch: z.string(),
  archived: z.boolean().nullish(),
  permissions: z.object({ pull: z.boolean(), push: z.boolean() }).nullish(),
});
const pullReply = z.object({
  id,
  number: id,
  html_url: webUrl,
  state: z.enum(["open", "closed"]),
  merged_at: text,
  title: text,
  body: text,
  draft: z.boolean().nullish(),
  head: branch,
  base: branch,
});
const issueReply = z.object({
  id,
  number: id,
  html_url: webUrl,
  title: text,
  body: text,
  user: login,
  pull_request: z.object({}).nullish(),
});
const commentReply = z.object({ id, user: login, body: text, created_at: time });
const reviewReply = z.object({ id, user: login, body: text, state: text, submitted_at: time });
const lineCommentReply = commentReply.extend({
  pull_request_review_id: id.nullish(),
  path: z.string(),
  line: id.nullish(),
  original_line: id.nullish(),
});
const checkRunReply = z.object({
  id,
  name: z.string(),
  conclusion: text,
  completed_at: time,
  html_url: link,
  output: z.object({ title: text, summary: text, text }).nullish(),
  app: z.object({ slug: text }).nullish(),
});
const statusReply = z.object({ id, context: z.string(), state: text, description: text, target_url: link });
const eventReply = z.object({ id, event: text, actor: login, label: z.object({ name: text }).nullish() });
const checkRunsPage = z.object({ check_runs: listOf(checkRunReply) }).transform((page) => page.check_runs);
const statusesPage = z.object({ statuses: listOf(statusReply) }).transform((page) => page.statuses);

const VERDICTS = new Map<string, Comment["review"]>([
  ["APPROVED", "approved"],
  ["CHANGES_REQUESTED", "changes_requested"],
  ["COMMENTED", "commented"],
]);

export function githubForge(access: ForgeAccess): Forge {
  const http = new ForgeHttp(access, GITHUB);
  return {
    async repository() {
      const reply = await http.json({ to: "describe the repository", path: "" }, repositoryReply);
      // An app's token is told that it may not even read, so there only a push will show.
      const mayPush = !reply.permissions?.pull || reply.permissions.push;
      return { defaultBranch: reply.default_branch, mayPush: mayPush && !reply.archived };
    },
    findPull: (head, base) => findPull(http, access.owner, head, base),
    openPull: (pull) => openPull(http, access.owner, pull),
    async pull(number) {
      return pullOf(await http.json({ to: `show pull request #${number}`, path: `pulls/${number}` }, pullReply));
    },
    async editPull({ number }, { body }) {
      const to = `edit pull request #${number}`;
      return pullOf(await http.json({ to, method: "PATCH", path: `pulls/${number}`, body: { body } }, pullReply));
    },
    comments: (number, of) => comments(http, number, of),
    async comment(number, body) {
      const path = `issues/${number}/comments`;
      await http.json({ to: `comment on #${number}`, method: "POST", path, body: { body } }, commentReply);
    },
    ciResults: (commit) => ciResults(http, commit),
    logEnd: (result, chars) => logEnd(http, result, chars),
    async mayWrite(name) {
      const request = { to: "say who may write", path: `collaborators/${encodeURIComponent(name)}/permission` };
      const reply = await http.json(request, z.object({ permission: z.string() })).catch(nullOn(404));
      return ["admin", "maintain", "write"].includes(reply?.permission ?? "");
    },
    async issue(number) {
      return issueOf(await http.json({ to: `show issue #${number}`, path: `issues/${number}` }, issueReply));
    },
    async labelled(label) {
      const query = { state: "open", labels: label, sort: "created", direction: "asc" };
      const issues = await http.all({ to: "list the issues", path: "issues", query }, listOf(issueReply));
      return issues.map(issueOf).filter(({ isPull }) => !isPull);
    },
    async labeller(number, label) {
      const request = { to: `show the history of #${number}`, path: `issues/${number}/events` };
      const events = await http.all(request, listOf(eventReply));
      const name = label.toLowerCase();
      return events.findLast((it) => it.event === "labeled" && it.label?.name.toLowerCase() === name)?.actor ?? null;
    },
  };
}

function pullOf(reply: z.infer<typeof pullReply>): Pull {
  const { number, html_url: url, title, body, head, base } = reply;
  const state = reply.merged_at ? "merged" : reply.state;
  return { number, url, state, title, body, draft: reply.draft ?? false, head: head.sha, base: base.ref };
}

function issueOf({ number, html_url, title, body, user, pull_request }: z.infer<typeof issueReply>): ForgeIssue {
  return { number, url: html_url, title, body, author: user, isPull: Boolean(pull_request) };
}

async function findPull(http: ForgeHttp, owner: string, head: string, base: string): Promise<Pull | null> {
  const query = { state: "all", head: `${owner}:${head}`, sort: "created", direction: "desc" };
  const listed = await http.all({ to: "list the pull requests", path: "pulls", query }, listOf(pullReply));
  const own = listed.filter((it) => it.head.ref === head && it.head.repo?.id === it.base.repo?.id).map(pullOf);
  const open = own.filter(({ state }) => state === "open");
  const intoBase = (pull: Pull): boolean => pull.base === base;
  // Someone may have given the open one another base.
  return open.find(intoBase) ?? open[0] ?? own.find(intoBase) ?? null;
}

async function openPull(http: ForgeHttp, owner: string, pull: NewPull): Promise<Pull> {
  const { title, body, head, base, draft } = pull;
  const to = `open a pull request from ${head} into ${base}`;
  try {
    const request = { to, method: "POST", path: "pulls", body: { title, body, head, base, draft } } as const;
    return pullOf(await http.json(request, pullReply));
  } catch (error) {
    if (!(error instanceof Refused) || error.status !== 422) throw error;
    if (draft && /draft pull requests/i.test(error.reason)) return openPull(http, owner, { ...pull, draft: false });
    const found = await findPull(http, owner, head, base);
    if (found?.state === "open") return found;
    throw error;
  }
}

async function comments(http: ForgeHttp, number: number, of: "pull" | "issue"): Promise<Comment[]> {
  const to = `list the comments on #${number}`;
  const dated: [number, Comment][] = [];
  for (const it of await http.all({ to, path: `issues/${number}/comments` }, listOf(commentReply))) {
    dated.push([it.created_at, { id: `comment-${it.id}`, author: it.user, body: it.body }]);
  }
  if (of === "pull") {
    // Reviews are read first, so that one that is submitted meanwhile comes whole or not at all.
    const submitted = new Map<number, number>();
    for (const it of await http.all({ to, path: `pulls/${number}/reviews` }, listOf(reviewReply))) {
      const review = VERDICTS.get(it.state);
      if (!review) continue;
      submitted.set(it.id, it.submitted_at);
      if (review === "commented" && !it.body) continue;
      dated.push([it.submitted_at, { id: `review-${it.id}`, author: it.user, body: it.body, review }]);
    }
    for (const it of await http.all({ to, path: `pulls/${number}/comments` }, listOf(lineCommentReply))) {
      const shown = it.pull_request_review_id ? submitted.get(it.pull_request_review_id) : 0;
      if (shown === undefined) continue;
      const line = it.line ?? it.original_line;
      const comment = { id: `line-${it.id}`, author: it.user, body: it.body, path: it.path, ...(line && { line }) };
      dated.push([Math.max(shown, it.created_at), comment]);
    }
  }
  return dated.sort(([left], [right]) => left - right).map(([, comment]) => comment);
}

function stateOf(word: string): CiResult["state"] {
  if (["success", "neutral", "skipped"].includes(word)) return "passed";
  return ["failure", "error", "timed_out", "startup_failure"].includes(word) ? "failed" : "pending";
}

async function ciResults(http: ForgeHttp, commit: string): Promise<CiResult[]> {
  const to = `list the checks of ${commit}`;
  const path = `commits/${encodeURIComponent(commit)}`;
  const runs = await http.all({ to, path: `${path}/check-runs`, query: { filter: "latest" } }, checkRunsPage);
  const statuses = await http.all({ to, path: `${path}/status` }, statusesPage);
  return [
    // Two workflows may each have a job of one name. An app may run a check again under its old id.
    ...runs.map((run) => ({
      id: `check-${run.id}-${run.completed_at}`,
      name: run.name,
      state: stateOf(run.conclusion),
      description: run.output?.title || run.conclusion,
      url: run.html_url,
    })),
    ...statuses.map((status) => ({
      id: `status-${status.id}`,
      name: status.context,
      state: stateOf(status.state),
      description: status.description,
      url: status.target_url,
    })),
  ];
}

/** Only Actions keeps logs. What any other app wrote on its check run stands in for one. */
async function logEnd(http: ForgeHttp, result: CiResult, chars: number): Promise<string | null> {
  const runId = /^check-(\d+)-/.exec(result.id)?.[1];
  if (!runId) return null;
  const to = "give a check's log";
  // A log may have expired, or be closed to this token. The failure is worth acting on without it.
  const absent = nullOn(403, 404, 410);
  const run = await http.json({ to, path: `check-runs/${runId}` }, checkRunReply).catch(absent);
  if (run?.app?.slug === "github-actions") {
    return http.textEnd({ to, path: `actions/jobs/${runId}/logs` }, chars).catch(absent);
  }
  const report = paragraphs(run?.output?.summary, run?.output?.text);
  return report.slice(Math.max(0, report.length - chars)).replace(/^[\udc00-\udfff]/, "") || null;
}
