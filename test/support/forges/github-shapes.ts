import type { Entry, Issue, LabelEvent, LineComment, Result, Review } from "./github-repository.js";

const BEGAN = "2026-01-01T00:00:00Z";
const USER_LINKS =
  "avatar events followers following gists html organizations received_events repos starred subscriptions";
const REPOSITORY_LINKS = `archive assignees blobs branches clone collaborators comments commits compare contents
  contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment issue_events
  issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers
  subscription svn tags teams trees`;

function each(names: string, value: (name: string) => unknown, suffix = "") {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name + suffix, value(name)]));
}

/** The stand-in's records as GitHub writes them, with every field that its description requires. */
export function shapesAt(origin: string, isPrivate: boolean) {
  const node = (id: number, path: string) => ({ id, node_id: `N_${id}`, url: `${origin}/api/v3/${path}` });
  const links = (names: string) => each(names, (name) => `${origin}/${name}`, "_url");
  const hrefs = (names: string) => each(names, (name) => ({ href: `${origin}/${name}` }));
  const dates = (at: string) => ({ created_at: at, updated_at: at });

  const user = (login: string | null) =>
    login && {
      ...node(login.length, `users/${encodeURIComponent(login)}`),
      ...links(USER_LINKS),
      ...{ login, gravatar_id: null, site_admin: false, type: login.endsWith("[bot]") ? "Bot" : "User" },
    };
  const repository = (owner = "author") => ({
    ...node(owner === "author" ? 1 : 2, `repos/${owner}/demo`),
    ...links(REPOSITORY_LINKS),
    ...each("description homepage language license mirror_url", () => null),
    ...each("archived disabled has_discussions has_downloads has_pages has_projects has_wiki", () => false),
    ...each("forks open_issues size watchers", () => 0),
    ...each("forks network open_issues stargazers subscribers watchers", () => 0, "_count"),
    ...{ name: "demo", full_name: `${owner}/demo`, owner: user(owner), fork: owner !== "author", private: isPrivate },
    ...{ default_branch: "main", has_issues: true, pushed_at: BEGAN, ...dates(BEGAN) },
  });
  /** The stranger is a member too, since that does not mean write access. */
  const written = (entry: Entry, path: string) => ({
    ...node(entry.id, `repos/author/demo/${path}`),
    ...dates(entry.at),
    ...{ user: user(entry.user), body: entry.body, html_url: `${origin}/author/demo/${path}` },
    author_association: entry.user === "author" ? "OWNER" : "MEMBER",
  });
  const label = (name: string) => ({
    ...node(1, "labels/1"),
    ...{ name, description: "", color: "336699", default: false, archived_at: null, archived_by: null },
  });
  const topic = (it: Issue) => ({
    ...written(it, `${it.pull ? "pull" : "issues"}/${it.number}`),
    ...{ number: it.number, title: it.title, body: it.body || null, state: it.state, labels: it.labels.map(label) },
    ...{ assignee: null, milestone: null, locked: false, closed_at: it.state === "closed" ? it.at : null },
  });
  const side = (owner: string, ref: string, sha: string) => {
    return { label: `${owner}:${ref}`, ref, sha, repo: repository(owner), user: user(owner) };
  };
  const listedPull = (it: Required<Issue>) => ({
    ...topic(it),
    ...links("comments commits diff issue patch review_comment review_comments statuses"),
    _links: hrefs("comments commits html issue review_comment review_comments self statuses"),
    head: side(it.pull.fork ? "stranger" : "author", it.pull.branch, it.pull.head),
    base: side("author", it.pull.base, it.pull.baseHead),
    ...{ draft: it.pull.draft, merged_at: it.pull.mergedAt ?? null, merge_commit_sha: null, auto_merge: null },
  });

  return {
    user,
    repository,
    listedPull,
    pull: (it: Required<Issue>) => ({
      ...listedPull(it),
      ...each("additions changed_files commits deletions", () => 1),
      ...{ comments: it.comments.length, review_comments: it.lineComments.length, maintainer_can_modify: false },
      ...{ mergeable: null, mergeable_state: "unknown", merged: Boolean(it.pull.mergedAt), merged_by: null },
    }),
    issue: (it: Issue) => ({
      ...topic(it),
      ...links("comments events labels repository"),
      comments: it.comments.length,
      ...(it.pull && { pull_request: { url: origin, ...links("diff html patch") } }),
    }),
    comment: (it: Entry) => ({ ...written(it, `issues/comments/${it.id}`), ...links("issue") }),
    review: (it: Review) => ({
      ...written(it, `reviews/${it.id}`),
      ...links("pull_request"),
      ...{ state: it.state, commit_id: null, _links: hrefs("html pull_request") },
      ...(it.state !== "PENDING" && { submitted_at: it.at }),
    }),
    /** One that a later commit has outdated keeps only its original line. */
    lineComment: (it: LineComment, head: string) => ({
      ...written(it, `pulls/comments/${it.id}`),
      ...links("pull_request"),
      ...{ pull_request_review_id: it.review, path: it.path, diff_hunk: "", _links: hrefs("html pull_request self") },
      ...{ commit_id: head, original_commit_id: it.commit, original_line: it.line },
      ...(it.commit === head && { line: it.line }),
    }),
    event: (it: LabelEvent) => ({
      ...node(it.id, `issues/events/${it.id}`),
      ...{ event: it.event, actor: user(it.user), label: { name: it.body, color: "336699" }, created_at: it.at },
      ...{ commit_id: null, commit_url: null, performed_via_github_app: null },
    }),
    status: (it: Result) => ({
      ...node(it.id, `statuses/${it.commit}`),
      ...dates(it.at),
      ...{ context: it.name, state: it.state, description: it.description ?? null },
      ...{ target_url: it.url ?? null, avatar_url: null },
    }),
    checkRun: (it: Result) => ({
      ...node(it.id, `check-runs/${it.id}`),
      ...{ name: it.name, head_sha: it.commit, started_at: it.at, external_id: null, pull_requests: [] },
      ...{ html_url: `${origin}/author/demo/runs/${it.id}`, details_url: it.url ?? null, check_suite: { id: 1 } },
      ...(it.state === "pending"
        ? { status: "in_progress", conclusion: null, completed_at: null }
        : { status: "completed", conclusion: it.state, completed_at: it.at }),
      output: {
        ...{ title: it.description ?? null, summary: it.app && typeof it.log === "string" ? it.log : null, text: null },
        ...{ annotations_count: 0, ...links("annotations") },
      },
      app: {
        ...{ id: 1, node_id: "A_1", slug: it.app ?? "github-actions", name: "CI", owner: user("github") },
        ...{ description: null, permissions: {}, events: [], ...links("external html"), ...dates(BEGAN) },
      },
    }),
  };
}
