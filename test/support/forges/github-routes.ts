import type { Person } from "./driver.js";
import { Rejection, type Repository, type Result } from "./github-repository.js";
import { shapesAt } from "./github-shapes.js";

export interface Asked {
  who: Person;
  url: URL;
  /** The path's one parameter after the repository. */
  id: string;
  body: Record<string, never>;
}

export interface Said {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

const PERMISSIONS: Record<string, string> = { author: "admin", reviewer: "write", stranger: "read" };

function page<T>({ url }: Asked, items: T[], shape: (item: T) => unknown, wrap = (body: unknown[]): unknown => body) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", `${number + 1}`);
  const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : undefined;
  return { headers, body: wrap(items.slice((number - 1) * size, number * size).map(shape)) };
}

/** Lists of issues and of pull requests hold the open ones, newest first, unless they are asked otherwise. */
function chosen<T extends { state: string }>({ url }: Asked, items: T[]) {
  const state = url.searchParams.get("state") ?? "open";
  const kept = items.filter((item) => state === "all" || item.state === state);
  return url.searchParams.get("direction") === "asc" ? kept : kept.reverse();
}

/** The part of GitHub's REST API that Muster calls, under `/repos/{owner}/{repo}`, by its description's own paths. */
export function routesOf(repo: Repository, origin: string, logOrigin: string): Record<string, (asked: Asked) => Said> {
  const shapes = shapesAt(origin, repo.isPrivate);
  const needWriter = ({ who }: Asked, message = "Resource not accessible by personal access token") => {
    if (who === "stranger") throw new Rejection(403, message);
  };
  const latest = (results: Result[], { id }: Asked, status: number) => {
    const commit = repo.commitOf(id);
    if (!commit) throw new Rejection(status, `No commit found for SHA: ${id}`);
    return [
      ...new Map(results.filter((it) => it.commit === commit).map((it) => [`${it.app} ${it.name}`, it])).values(),
    ];
  };
  const checkRun = ({ id }: Asked) => {
    const run = repo.checkRuns.find((it) => it.id === Number(id));
    if (!run) throw new Rejection(404, "Not Found");
    return run;
  };

  return {
    "GET ": ({ who }) => {
      const permissions = { admin: who === "author", push: who !== "stranger", pull: true };
      return { body: { ...shapes.repository(), permissions } };
    },
    "GET /collaborators/{username}/permission": (asked) => {
      needWriter(asked, "Must have push access to view collaborator permission.");
      const permission = PERMISSIONS[asked.id.toLowerCase()];
      if (!permission) throw new Rejection(404, `${asked.id} is not a user`);
      return { body: { permission, role_name: permission, user: { ...shapes.user(asked.id), role_name: permission } } };
    },

    "GET /pulls": (asked) => {
      // A head with no owner is ignored.
      const head = asked.url.searchParams.get("head")?.match(/^.+:.+$/)?.[0];
      const base = asked.url.searchParams.get("base");
      const pulls = repo.pulls.filter(
        ({ pull }) =>
          (!head || head === `${pull.fork ? "stranger" : "author"}:${pull.branch}`) && (!base || base === pull.base),
      );
      return page(asked, chosen(asked, pulls), shapes.listedPull);
    },
    "POST /pulls": (asked) => {
      needWriter(asked);
      return { status: 201, body: shapes.pull(repo.openPull(asked.who, asked.body)) };
    },
    "GET /pulls/{pull_number}": ({ id }) => ({ body: shapes.pull(repo.pull(Number(id))) }),
    "PATCH /pulls/{pull_number}": (asked) => {
      needWriter(asked);
      const pull = repo.pull(Number(asked.id));
      repo.edit(pull, asked.body);
      return { body: shapes.pull(pull) };
    },
    "GET /pulls/{pull_number}/reviews": (asked) => {
      const { reviews } = repo.pull(Number(asked.id));
      const visible = reviews.filter(({ state, user }) => state !== "PENDING" || user === asked.who);
      return page(asked, visible, shapes.review);
    },
    "GET /pulls/{pull_number}/comments": (asked) => {
      const { reviews, lineComments, pull } = repo.pull(Number(asked.id));
      const hidden = reviews.filter(({ state, user }) => state === "PENDING" && user !== asked.who);
      const visible = lineComments.filter(({ review }) => !hidden.some(({ id }) => id === review));
      return page(asked, visible, (comment) => shapes.lineComment(comment, pull.head));
    },

    "GET /issues": (asked) => {
      const wanted = asked.url.searchParams.get("labels")?.toLowerCase().split(",") ?? [];
      const issues = repo.issues.filter(({ labels }) =>
        wanted.every((name) => labels.some((label) => label.toLowerCase() === name)),
      );
      return page(asked, chosen(asked, issues), shapes.issue);
    },
    "GET /issues/{issue_number}": ({ id }) => ({ body: shapes.issue(repo.issue(Number(id))) }),
    "GET /issues/{issue_number}/events": (asked) => page(asked, repo.issue(Number(asked.id)).events, shapes.event),
    "GET /issues/{issue_number}/comments": (asked) =>
      page(asked, repo.issue(Number(asked.id)).comments, shapes.comment),
    "POST /issues/{issue_number}/comments": ({ who, id, body }) => {
      return { status: 201, body: shapes.comment(repo.comment(who, Number(id), body.body ?? "")) };
    },

    "GET /commits/{ref}/status": (asked) => {
      const all = latest(repo.statuses, asked, 404);
      const states = all.map(({ state }) => (state === "error" ? "failure" : state));
      const state = ["failure", "pending", "success"].find((word) => states.includes(word)) ?? "pending";
      const whole = { state, sha: asked.id, total_count: all.length, url: origin, commit_url: origin };
      return page(asked, all, shapes.status, (statuses) => ({ ...whole, statuses, repository: shapes.repository() }));
    },
    "GET /commits/{ref}/check-runs": (asked) => {
      const all = latest(repo.checkRuns, asked, 422);
      return page(asked, all, shapes.checkRun, (runs) => ({ total_count: all.length, check_runs: runs }));
    },
    "GET /check-runs/{check_run_id}": (asked) => ({ body: shapes.checkRun(checkRun(asked)) }),
    "GET /actions/jobs/{job_id}/logs": (asked) => {
      const { id, app, log } = checkRun(asked);
      if (app) throw new Rejection(404, "Not Found");
      if (log === undefined) throw new Rejection(410, "Gone");
      return { status: 302, headers: { location: `${logOrigin}/${id}?signature=1` } };
    },
  };
}
