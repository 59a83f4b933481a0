commit: c0292e8

# Files that test no public surface, and are not run.
internal:
  fuzz.test.ts: Calls the parsers directly.
  fuzz-limits.test.ts: Calls the parsers directly.
  server-changes.test.ts: Builds a class of the server by hand.
  simulator.test.ts: Bundles the source with stand-ins for its modules.
  squad-briefing.test.ts: Holds the wording of prompts.
  store-processes.test.ts: Calls the kernel directly.
  team-texts.test.ts: Holds the wording of prompts.

# These play the runtime's part by hand behind the real routes, so they must know today's kernel.
presentSupport: [test/support/kernel.ts, test/support/squad.ts]

# Modules with which tests set the scene, and where they are now.
moved:
  kernel/queries/jobs.js: kernel/queries/members.js
  runtime/host.js: open.js
  server/jobs/job-schema.js: server/jobs/schema.js
  server/listen.js: server/http.js
  server/local.js: server/routes.js
  server/nodes/worker.js: server/worker.js
  server/stream.js: server/streams.js
  store/writes.js: store/statement.js
  workspace/process-id.js: workspace/process.js
  workspace/workplace/watch.js: workspace/sites/tracker.js

# Changes to how a test sets the scene. None touches what it expects.
rewritten:
  # It reads every GET route to its end, and there is a second stream that has none.
  server-routes.test.ts:
    'name !== "streamChanges"': 'name !== "streamChanges" && name !== "streamLive"'
  server-streams.test.ts:
    "confirm: async () => {} }": "confirm: async () => {}, rightsChanges: async function* () {} }"
  stalls.test.ts:
    "import { Watch }": "import { ChangeTracker as Watch }"
  # Muster now asks a local server for its context window, and this stand-in took every request to have a body.
  support/model-wires.ts:
    "const count =": 'if (request.method !== "POST") return response.writeHead(404).end(); const count ='

# Tests that expect what has been corrected on purpose since. Each must fail, and no other may.
corrected:
  backends.test.ts:
    a missing tmux is refused at the start, and later only moves the members into Muster's process: It expects one notice, and a job with no check now says so in another.
  crash.test.ts:
    a chain of functions takes one commit for each, and a crash repeats only the one in hand: It counts commits, and a function's task now takes as many as a model's step. A crash still repeats only one.
  mcp.test.ts:
    what cannot run is refused with nothing written, and other people's jobs are out of reach: Its snapshot holds two tools' descriptions, which were reworded, and team_replan has gained `retire`.
  server-access.test.ts:
    no secret reaches the store or the log: &login A GET no longer spends a sign-in link, since a chat program's preview used it up.
    a login link signs one browser in, whose cookie works only from the server's own pages: *login
    a public address is accepted as Host and Origin, and makes the cookie secure: *login
  squad-comments.test.ts:
    a comment goes to its mentions, else the agent replied to, else the assignee; the preview agrees: &backlog A plain comment no longer starts the assignee of an issue in the backlog.
    "the assignee gets a busy agent's comment only if no answer comes: it answers": *backlog
    "the assignee gets a busy agent's comment only if no answer comes: it fails": *backlog
    "the assignee gets a busy agent's comment only if no answer comes: it fails after an admin's edit": *backlog
  subagents.test.ts:
    subagents of one reply run side by side, and only their results come back: It lists a subagent's tools, which have gained `bash_stop` and `fetch`.
  team.test.ts:
    each request extends the last, and only the situation is replaced: Replacing the last message at every step defeated the providers' caches, so the situation now joins the history.
