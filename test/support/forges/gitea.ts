import { vi } from "vitest";
import { driverOf, type Person, type Site } from "./driver.js";
import { giteaServer } from "./gitea-server.js";

const EVENTS = { approved: "APPROVED", changes_requested: "REQUEST_CHANGES", commented: "COMMENT", pending: "PENDING" };
let repositories = 0;

/** A fresh repository on a real Gitea. */
export async function startGitea({ isPrivate = false } = {}) {
  const { url, tokens, fullTokens, newToken } = await giteaServer();
  const repo = `demo-${++repositories}`;

  /** A path is under the repository, unless it starts with a slash. */
  const call = async (who: Person, method: string, path: string, body?: object) => {
    const whole = path.startsWith("/") ? path : `/repos/author/${repo}/${path}`;
    const reply = await fetch(`${url}/api/v1${whole}`, {
      method,
      headers: { authorization: `token ${fullTokens[who]}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`Gitea answered ${method} ${whole} with ${reply.status}: ${text}`);
    return text ? JSON.parse(text) : null;
  };
  const pages = async (path: string) => {
    const items = [];
    for (let page = 1; ; page++) {
      const more = await call("author", "GET", `${path}page=${page}`);
      if (more.length === 0) return items;
      items.push(...more);
    }
  };
  const labels = new Map<string, number>();
  const labelId = async (name: string) => {
    if (!labels.has(name)) labels.set(name, (await call("author", "POST", "labels", { name, color: "#336699" })).id);
    return labels.get(name);
  };
  /** Gitea does some things in a queue, and refuses what depends on them until it has. */
  const soon = <T>(step: () => Promise<T>) => vi.waitFor(step, { timeout: 60_000, interval: 100 });

  await call("author", "POST", "/user/repos", { name: repo, default_branch: "main", private: isPrivate });
  await call("author", "PUT", "collaborators/reviewer", { permission: "write" });
  if (isPrivate) await call("author", "PUT", "collaborators/stranger", { permission: "read" });

  const site: Site = {
    api: "gitea",
    baseUrl: url,
    repo,
    cloneUrl: `${url}/author/${repo}.git`,
    tokens,
    keepsLogs: false,
    filled: () => vi.waitUntil(async () => !(await call("author", "GET", `/repos/author/${repo}`)).empty, 60_000),
    pulls: async () =>
      (await pages("pulls?state=all&"))
        .sort((left, right) => left.number - right.number)
        .map(({ number, state, merged, title, body, draft, head, base }) => ({
          ...{ number, state: merged ? "merged" : state, title: title.replace(/^WIP: /, ""), body, draft },
          ...{ branch: head.label, head: head.sha, base: base.ref },
        })),
    comments: async (number) =>
      (await call("author", "GET", `issues/${number}/comments`)).map(({ user, body }) => ({
        author: user.login,
        body,
      })),
    comment: (who, number, body) => call(who, "POST", `issues/${number}/comments`, { body }),
    async review(who, number, verdict, body, onLines = []) {
      const comments = onLines.map(({ path, line, body }) => ({ path, new_position: line, body }));
      return (await call(who, "POST", `pulls/${number}/reviews`, { event: EVENTS[verdict], body, comments })).id;
    },
    dismiss: (number, review) => call("author", "POST", `pulls/${number}/reviews/${review}/dismissals`, {}),
    ci: (commit, { name, state, description, url }) =>
      call("reviewer", "POST", `statuses/${commit}`, { context: name, state, description, target_url: url }),
    async forkPull(branch, base = "main") {
      await call("stranger", "POST", "forks", {});
      return (await call("stranger", "POST", "pulls", { title: "From a fork", head: `stranger:${branch}`, base }))
        .number;
    },
    merge: (number, how = "merge") => soon(() => call("reviewer", "POST", `pulls/${number}/merge`, { Do: how })),
    close: (number) => call("reviewer", "PATCH", `issues/${number}`, { state: "closed" }),
    reopen: (number) => call("reviewer", "PATCH", `issues/${number}`, { state: "open" }),
    protect: (branch) => call("author", "POST", "branch_protections", { rule_name: branch, enable_push: false }),
    createIssue: async (who, title, body = "") => (await call(who, "POST", "issues", { title, body })).number,
    label: async (who, number, name) => call(who, "POST", `issues/${number}/labels`, { labels: [await labelId(name)] }),
    unlabel: async (who, number, name) => call(who, "DELETE", `issues/${number}/labels/${await labelId(name)}`),
    issueState: async (number) => (await call("author", "GET", `issues/${number}`)).state,
  };
  return driverOf({ ...site, call, newToken });
}
