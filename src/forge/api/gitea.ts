import { z } from "zod";
import type { CiResult, Comment, Forge, ForgeAccess, ForgeIssue, NewPull, Pull } from "./forge.js";
import {
  commitId,
  type Dialect,
  ForgeHttp,
  GHOST,
  listOf,
  login,
  nullOn,
  Refused,
  text,
  time,
  webUrl,
} from "./http.js";

const GITEA: Dialect = {
  name: "Gitea",
  root: "/api/v1",
  headers: (token) => ({ authorization: `token ${token}`, accept: "application/json" }),
  rights: "the scopes write:repository and write:issue, and for an organization's repository read:organization",
  pageSizeParameter: "limit",
  // A short page proves nothing: the server caps a page's size, and then drops what this user may not see.
  isLastPage: (headers, _onPage, soFar) => soFar >= Number(headers.get("x-total-count") ?? Number.NaN),
};

const DRAFT_PREFIX = /^(WIP:|\[WIP\])\s*/i;

const id = z.int();
const branch = z.object({ ref: z.string(), label: text, sha: commitId, repo_id: id });
const repositoryReply = z.object({
  default_branch: z.string(),
  archived: z.boolean().nullish(),
  permissions: z.object({ push: z.boolean() }).nullish(),
});
const pullReply = z.object({
  id,
  number: id,
  html_url: webUrl,
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  title: text,
  body: text,
  draft: z.boolean().nullish(),
  head: branch,
  base: branch,
});
const written = z.object({ id, user: login, original_author: text, body: text });
const issueReply = written.extend({
  number: id,
  html_url: webUrl,
  title: text,
  labels: listOf(z.object({ name: text })).optional(),
  pull_request: z.object({}).nullish(),
});
const commentReply = written.extend({ created_at: time });
const reviewReply = written.extend({
  state: text,
  dismissed: z.boolean().nullish(),
  comments_count: id.nullish(),
  submitted_at: time,
});
const lineCommentReply = commentReply.extend({ path: text, position: id.nullish(), original_position: id.nullish() });
const statusReply = z.object({ id, context: text, status: text, description: text, target_url: text });
const eventReply = z.object({ type: text, user: login, body: text, label: z.object({ name: text }).nullish() });
const usersReply = listOf(z.object({ id, login: z.string() }));
const teamsReply = listOf(z.object({ id, permission: text, units_map: z.record(z.string(), text).nullish() }));
const linked = listOf(z.object({ id, html_url: text }));
const runsPage = z.object({ workflow_runs: linked }).transform((page) => page.workflow_runs);
const jobsPage = z.object({ jobs: linked }).transform((page) => page.jobs);

const VERDICTS = new Map<string, Comment["review"]>([
  ["APPROVED", "approved"],
  ["REQUEST_CHANGES", "changes_requested"],
  ["COMMENT", "commented"],
]);

export function giteaForge(access: ForgeAccess): Forge {
  const http = new ForgeHttp(access, GITEA);
  return {
    async repository() {
      const reply = await http.json({ to: "describe the repository", path: "" }, repositoryReply);
      return { defaultBranch: reply.default_branch, mayPush: Boolean(reply.permissions?.push && !reply.archived) };
    },
    findPull: (head, base) => findPull(http, head, base),
    openPull: (pull) => openPull(http, pull),
    pull: (number) => readPull(http, number),
    async editPull({ number }, { body, draft }) {
      // Someone may have given it another title since the caller read it.
      const now = await readPull(http, number);
      const changes = { body, ...(draft !== now.draft && { title: titleOf(now.title, draft) }) };
      const to = `edit pull request #${number}`;
      return pullOf(await http.json({ to, method: "PATCH", path: `pulls/${number}`, body: changes }, pullReply));
    },
    comments: (number, of) => comments(http, number, of),
    async comment(number, body) {
      const path = `issues/${number}/comments`;
      await http.json({ to: `comment on #${number}`, method: "POST", path, body: { body } }, commentReply);
    },
    ciResults: (commit) => ciResults(http, commit, access.baseUrl),
    // Only an owner may list the runs, and older servers lack the route. A failure is worth acting on without its log.
    logEnd: (result, chars) => logEnd(http, result, chars).catch(nullOn(403, 404, 410)),
    mayWrite: (name) => mayWrite(http, name),
    async issue(number) {
      return issueOf(await http.json({ to: `show issue #${number}`, path: `issues/${number}` }, issueReply));
    },
    async labelled(label) {
      // Gitea splits the filter at commas, and ignores a label that it does not know.
      const query = { state: "open", type: "issues", ...(!label.includes(",") && { labels: label }) };
      const issues = await http.all({ to: "list the issues", path: "issues", query }, listOf(issueReply));
      const chosen = issues.filter(({ labels }) => labels?.some(({ name }) => sameName(name, label)));
      return chosen.map(issueOf).sort((left, right) => left.number - right.number);
    },
    async labeller(number, label) {
      // With no page named it gives everything. Its pages cannot be counted.
      const request = { to: `show the history of #${number}`, path: `issues/${number}/timeline` };
      const events = await http.json(request, listOf(eventReply));
      const additions = events.filter(({ type, body }) => type === "label" && body === "1");
      return additions.findLast((event) => sameName(event.label?.name ?? "", label))?.user ?? null;
    },
  };
}

function sameName(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

/** What was migrated from another forge is stored under the name of whoever migrated it. */
function authorOf({ user, original_author }: z.infer<typeof written>): string {
  return original_author || sameName(user, GHOST) ? GHOST : user;
}

function titleOf(title: string, draft: boolean): string {
  return (draft ? "WIP: " : "") + title.replace(DRAFT_PREFIX, "");
}

function pullOf({ number, html_url, state, merged, title, body, draft, head, base }: z.infer<typeof pullReply>): Pull {
  return {
    number,
    url: html_url,
    state: merged ? "merged" : state,
    title: titleOf(title, false),
    body,
    draft: draft || DRAFT_PREFIX.test(title),
    head: head.sha,
    base: base.ref,
  };
}

function issueOf(reply: z.infer<typeof issueReply>): ForgeIssue {
  const { number, html_url: url, title, body } = reply;
  return { number, url, title, body, author: authorOf(reply), isPull: Boolean(reply.pull_request) };
}

async function readPull(http: ForgeHttp, number: number): Promise<Pull> {
  return pullOf(await http.json({ to: `show pull request #${number}`, path: `pulls/${number}` }, pullReply));
}

async function findPull(http: ForgeHttp, head: string, base: string): Promise<Pull | null> {
  const to = "list the pull requests";
  // `label` keeps the branch's name after the branch is deleted, and `ref` does not.
  const isOwn = (it: z.infer<typeof pullReply>): boolean =>
    it.head.label === head && it.head.repo_id === it.base.repo_id;
  const open = (await http.all({ to, path: "pulls", query: { state: "open" } }, listOf(pullReply))).filter(isOwn);
  // Someone may have given it another base.
  const found = open.find((it) => it.base.ref === base) ?? open[0];
  if (found) return pullOf(found);

  // This route may give an older one, but it spares reading the whole history when there is none.
  const path = `pulls/${encodeURIComponent(base)}/${encodeURIComponent(head)}`;
  if (!(await http.json({ to, path }, pullReply).catch(nullOn(404)))) return null;
  for await (const it of http.each({ to, path: "pulls", query: { state: "all" } }, listOf(pullReply))) {
    if (isOwn(it) && it.base.ref === base) return pullOf(it);
  }
  return null;
}

async function openPull(http: ForgeHttp, { title, body, head, base, draft }: NewPull): Promise<Pull> {
  const to = `open a pull request from ${head} into ${base}`;
  try {
    const fields = { title: titleOf(title, draft), body, head, base };
    return pullOf(await http.json({ to, method: "POST", path: "pulls", body: fields }, pullReply));
  } catch (error) {
    if (!(error instanceof Refused) || error.status !== 409) throw error;
    const found = await findPull(http, head, base);
    if (found?.state === "open") return found;
    throw error;
  }
}

async function comments(http: ForgeHttp, number: number, of: "pull" | "issue"): Promise<Comment[]> {
  const to = `list the comments on #${number}`;
  const dated: [number, Comment][] = [];
  for (const it of await http.all({ to, path: `issues/${number}/comments` }, listOf(commentReply))) {
    dated.push([it.created_at, { id: `comment-${it.id}`, author: authorOf(it), body: it.body }]);
  }
  const reviews = of === "pull" ? await http.all({ to, path: `pulls/${number}/reviews` }, listOf(reviewReply)) : [];
  for (const it of reviews) {
    const review = VERDICTS.get(it.state);
    if (!review || it.dismissed) continue;
    if (it.body || review !== "commented") {
      dated.push([it.submitted_at, { id: `review-${it.id}`, author: authorOf(it), body: it.body, review }]);
    }
    if (it.comments_count === 0) continue;
    const path = `pulls/${number}/reviews/${it.id}/comments`;
    const onLines = (await http.json({ to, path }, listOf(lineCommentReply)).catch(nullOn(404))) ?? [];
    for (const each of onLines.sort((left, right) => left.id - right.id)) {
      const line = each.position || each.original_position;
      const comment = { id: `line-${each.id}`, author: authorOf(each), body: each.body, path: each.path };
      dated.push([Math.max(it.submitted_at, each.created_at), { ...comment, ...(line && { line }) }]);
    }
  }
  return dated.sort(([left], [right]) => left - right).map(([, comment]) => comment);
}

function stateOf({ status, description }: z.infer<typeof statusReply>): CiResult["state"] {
  if (["success", "skipped", "warning"].includes(status)) return "passed";
  // Only these words tell a job that Actions cancelled from one that failed.
  return ["failure", "error"].includes(status) && description !== "Has been cancelled" ? "failed" : "pending";
}

async function ciResults(http: ForgeHttp, commit: string, baseUrl: string): Promise<CiResult[]> {
  // Despite its name this order is oldest first, so a new status shifts no page.
  const query = { sort: "highestindex" };
  const request = { to: `list the checks of ${commit}`, path: `commits/${encodeURIComponent(commit)}/statuses`, query };
  const statuses = (await http.all(request, listOf(statusReply))).sort((left, right) => left.id - right.id);
  return [...new Map(statuses.map((status) => [status.context, status])).values()].map((status) => {
    const { target_url: target } = status;
    const url = target.startsWith("/") ? new URL(baseUrl).origin + target : target;
    return {
      // Gitea numbers each commit's statuses from one.
      id: `status-${commit}-${status.id}`,
      name: status.context,
      state: stateOf(status),
      description: status.description,
      url: webUrl.safeParse(url).data ?? null,
    };
  });
}

/** A status from Actions links to its job's page. That address is only compared with those of the commit's jobs. */
async function logEnd(http: ForgeHttp, result: CiResult, chars: number): Promise<string | null> {
  const pageOf = (url: string | null): string | undefined => url?.match(/\/actions\/runs\/\d+(\/jobs\/\d+)?$/)?.[0];
  const commit = /^status-(.+)-\d+$/.exec(result.id)?.[1];
  const page = pageOf(result.url);
  if (!commit || !page) return null;
  const to = "give a check's log";
  const runs = await http.all({ to, path: "actions/runs", query: { head_sha: commit } }, runsPage);
  const run = runs.find(({ html_url }) => page.startsWith(`${pageOf(html_url)}/`));
  const jobs = run ? await http.all({ to, path: `actions/runs/${run.id}/jobs` }, jobsPage) : [];
  const job = jobs.find(({ html_url }) => pageOf(html_url) === page);
  return job ? http.textEnd({ to, path: `actions/jobs/${job.id}/logs` }, chars) : null;
}

/**
 * Anyone may list the possible assignees. They are the writers, and also the members of an organization's teams that
 * may only read. Where there is such a team, it takes more proof, and one whose access cannot be seen is no writer.
 */
async function mayWrite(http: ForgeHttp, name: string): Promise<boolean> {
  const to = "say who may write";
  const among = (users: { login: string }[]): boolean => users.some((user) => sameName(user.login, name));
  const writes = (access = ""): boolean => ["write", "admin", "owner"].includes(access);
  if (!among(await http.json({ to, path: "assignees" }, usersReply))) return false;

  // A person's repository has no teams, and answers 405.
  const listed = (await http.json({ to, path: "teams" }, teamsReply).catch(nullOn(405))) ?? [];
  const teams = listed.map((team) => ({
    id: team.id,
    writes: writes(team.units_map?.["repo.code"] ?? team.permission),
  }));
  if (teams.every((team) => team.writes)) return true;

  const hidden = nullOn(403, 404);
  const path = `collaborators/${encodeURIComponent(name)}/permission`;
  if (writes((await http.json({ to, path }, z.object({ permission: text })).catch(hidden))?.permission)) return true;
  let mayBeReader = false;
  for (const team of teams) {
    const members = await http.all({ to, path: `/teams/${team.id}/members` }, usersReply).catch(hidden);
    if (team.writes && members && among(members)) return true;
    if (!team.writes && (!members || among(members))) mayBeReader = true;
  }
  return !mayBeReader;
}
