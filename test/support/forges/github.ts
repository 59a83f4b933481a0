import { createHash, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Check, driverOf, PEOPLE, type Person, type Site } from "./driver.js";
import { departures } from "./github-description.js";
import { serveGit } from "./github-git.js";
import { Rejection, Repository } from "./github-repository.js";
import { routesOf, type Said } from "./github-routes.js";
import { serve } from "./loopback.js";

const ROOT = "/api/v3/repos/author/demo";
const STATES = {
  approved: "APPROVED",
  changes_requested: "CHANGES_REQUESTED",
  commented: "COMMENTED",
  pending: "PENDING",
};

/** A stand-in for GitHub, laid out like an Enterprise server. A call that it does not know fails the test. */
export async function startGitHub({ isPrivate = false } = {}) {
  const repo = new Repository(isPrivate);
  const newToken = () => `ghp_${randomBytes(18).toString("hex")}`;
  const tokens = { author: newToken(), reviewer: newToken(), stranger: newToken() };
  const requests: { method: string; path: string; status: number }[] = [];
  let down = false;
  let limit: { until: number; kind: "primary" | "secondary" } | undefined;

  const logOrigin = await serve((request, response) => {
    if (request.headers.authorization || JSON.stringify([request.url, request.headers]).includes("ghp_")) {
      throw new Error("The token was sent to where the logs are kept.");
    }
    const { log = "" } = repo.checkRuns.find(({ id }) => request.url === `/${id}?signature=1`) ?? {};
    Readable.from(typeof log === "string" ? [log] : log()).pipe(response);
  });
  const origin = await serve((request, response) => {
    if (down) return response.writeHead(503, { "content-type": "text/html" }).end("<h1>Service unavailable</h1>");
    return request.url?.startsWith("/api/") ? serveApi(request, response) : serveGit(repo, tokens, request, response);
  });
  const routes = routesOf(repo, origin, logOrigin);

  function limited(): Said | undefined {
    if (!limit || Date.now() >= limit.until) return undefined;
    if (limit.kind === "secondary") {
      const headers = { "retry-after": `${Math.ceil((limit.until - Date.now()) / 1000)}` };
      return { ...said(new Rejection(403, "You have exceeded a secondary rate limit.")), headers };
    }
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Math.ceil(limit.until / 1000)}` };
    return { ...said(new Rejection(403, "API rate limit exceeded for user ID 1.")), headers };
  }

  async function serveApi(request: IncomingMessage, response: ServerResponse) {
    const { method = "", headers } = request;
    const url = new URL(origin + request.url);
    const raw = await text(request);
    const sent = raw ? JSON.parse(raw) : undefined;
    const path = url.pathname.replace(/^\/api\/v3\/repos\/[^/]+\/[^/]+/, "");
    const match = (route: string) => new RegExp(`^${route.replace(/\{\w+\}/, "([^/]+)")}$`).exec(`${method} ${path}`);
    const [route, answer] = Object.entries(routes).find(([name]) => match(name)) ?? [];
    if (!route || !answer) throw new Error(`The stand-in for GitHub has no ${method} ${url.pathname}.`);

    let reply: Said;
    try {
      const who = PEOPLE.find((person) => headers.authorization?.replace(/^(bearer|token) /i, "") === tokens[person]);
      if (!headers["user-agent"]) throw new Rejection(403, "Please make sure your request has a User-Agent header.");
      if (!who) throw new Rejection(401, "Bad credentials");
      if (url.pathname.toLowerCase() !== (ROOT + path).toLowerCase()) throw new Rejection(404, "Not Found");
      reply = limited() ?? answer({ who, url, id: decodeURIComponent(match(route)?.[1] ?? ""), body: sent ?? {} });
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      reply = said(error);
    }
    const body = JSON.stringify(reply.body);
    const exchange = {
      route,
      query: url.searchParams,
      sent,
      status: reply.status ?? 200,
      reply: body && JSON.parse(body),
    };
    const faults = departures(exchange);
    if (faults.length > 0) throw new Error(`${route} departs from GitHub's description: ${faults.join("; ")}`);

    // It stands for the body alone, so a full page keeps it when the list grows.
    const etag =
      method === "GET" && exchange.status === 200 && `W/"${createHash("sha256").update(body).digest("hex")}"`;
    const status = etag === headers["if-none-match"] ? 304 : exchange.status;
    requests.push({ method, path: path.slice(1), status });
    response.writeHead(status, {
      "content-type": "application/json; charset=utf-8",
      "x-ratelimit-remaining": "4999",
      "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000) + 3600}`,
      ...(etag && { etag }),
      ...(status !== 304 && reply.headers),
    });
    response.end(body);
  }

  const mark = (event: "labeled" | "unlabeled") => async (user: Person, number: number, name: string) => {
    if (user === "stranger") throw new Rejection(403, "Must have triage access.");
    const issue = repo.issue(number);
    issue.labels = [...issue.labels.filter((label) => label !== name), ...(event === "labeled" ? [name] : [])];
    issue.events.push({ ...repo.stamp(), event, user, body: name });
  };
  /** Any conclusion, and from another app than Actions if one is named. */
  const checkRun = (commit: string, check: Omit<Check, "state"> & { state: string; app?: string }) =>
    repo.checkRuns.push({ ...repo.stamp(), ...check, commit });

  const site: Site = {
    api: "github",
    baseUrl: `${origin}/api/v3`,
    repo: "demo",
    cloneUrl: `${origin}/author/demo.git`,
    tokens,
    keepsLogs: true,
    pulls: async () =>
      repo.pulls.map(({ number, state, title, body, pull: { mergedAt, draft, branch, head, base } }) => {
        return { number, state: mergedAt ? "merged" : state, title, body, draft, branch, head, base };
      }),
    comments: async (number) =>
      repo.issue(number).comments.map(({ user, body }) => ({ author: user ?? "ghost", body })),
    comment: async (who, number, body) => repo.comment(who, number, body),
    async review(user, number, verdict, body, onLines = []) {
      const issue = repo.pull(number);
      if (user === issue.user && ["approved", "changes_requested"].includes(verdict)) {
        throw new Rejection(422, "Nobody can judge their own pull request.");
      }
      const review = { ...repo.stamp(), user, body, state: STATES[verdict] };
      issue.reviews.push(review);
      for (const comment of onLines) {
        issue.lineComments.push({ ...repo.stamp(), ...comment, user, review: review.id, commit: issue.pull.head });
      }
      return review.id;
    },
    async dismiss(number, id) {
      for (const review of repo.pull(number).reviews) if (review.id === id) review.state = "DISMISSED";
    },
    /** With a log it is a job of Actions, and otherwise a commit status. */
    ci: async (commit, check) =>
      check.log === undefined
        ? repo.statuses.push({ ...repo.stamp(), ...check, commit })
        : checkRun(commit, { ...check, state: check.state === "error" ? "failure" : check.state }),
    forkPull: async (head, base = "main") =>
      repo.openPull("stranger", { title: "From a fork", head, base }, true).number,
    merge: async (number, how = "merge") => repo.merge(number, how),
    close: async (number) => Object.assign(repo.issue(number), { state: "closed" }),
    async reopen(number) {
      const issue = repo.issue(number);
      if (issue.pull?.mergedAt) throw new Rejection(422, "A merged pull request cannot be reopened.");
      issue.state = "open";
      repo.followBranches();
    },
    protect: async (branch) => repo.protect(branch),
    createIssue: async (who, title, body = "") => repo.createIssue(who, title, body).number,
    label: mark("labeled"),
    unlabel: mark("unlabeled"),
    issueState: async (number) => repo.issue(number).state,
  };
  return driverOf({
    ...site,
    /** Its records, for what only GitHub has: `allowsDrafts`, or a comment by a bot or a deleted user. */
    state: repo,
    requests,
    checkRun,
    /** The API and git both answer 503. */
    setDown(isDown: boolean) {
      down = isDown;
    },
    rateLimit(seconds: number, kind: "primary" | "secondary" = "primary") {
      limit = { until: Date.now() + seconds * 1000, kind };
    },
  });
}

function said({ status, message, errors }: Rejection): Said {
  return { status, body: { message, errors, documentation_url: "https://docs.github.com/rest" } };
}
