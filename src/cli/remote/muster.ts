import { setTimeout as sleep } from "node:timers/promises";
import type { LiveJob, LiveMuster, StartOptions, Upload } from "../../api.js";
import type { Body, Input, Operation } from "../../server/wire.js";
import type { Fragment, JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import { isAtRest } from "../../types/status.js";
import type { Cli } from "../cli.js";
import { type Client, connect } from "./client.js";

/** A server as a Muster. Its jobs run there, so closing this parks nothing. */
export function remoteMuster(cli: Cli, address: string, project: string | undefined): LiveMuster {
  const client = connect(cli, address);
  const close = async (): Promise<void> => {};
  return {
    async start({ key, conversation, attach, watch, ...given }) {
      // A server watches every pull request that it opens.
      const options = { ...given, ...(watch && { pullRequest: true }) };
      const headers = key === undefined ? undefined : { "idempotency-key": key };
      // The command line never gives a zod schema, which is all that the library takes and the API does not.
      const body = { ...options, project, attach: await uploads(attach) } as Body<
        "POST /jobs" | "POST /conversations"
      > & { goal: string };
      const { id } = await client.call(conversation ? "POST /conversations" : "POST /jobs", { body }, { headers });
      return remoteJob(client, id);
    },

    async job(given) {
      const idPrefix = given?.trim().toLowerCase();
      const query = given === undefined ? { project } : { idPrefix };
      const [first, second] = await client.list("GET /jobs", { query }, 2);
      if (!first) {
        const what = given === undefined ? "no job yet" : `no job "${given}"`;
        throw new Refusal("unknown_job", `The server has ${what}. \`muster list\` shows the jobs.`);
      }
      if (idPrefix && second) {
        throw new Refusal("ambiguous_job", `Both ${first.id} and ${second.id} start with "${idPrefix}". Type more.`);
      }
      return remoteJob(client, first.id);
    },

    jobs: ({ all, limit, state, search } = {}) =>
      client.list("GET /jobs", { query: { state, q: search, project: all ? undefined : project } }, limit),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The files are on this machine, and not on the server's. */
async function uploads(files: StartOptions["attach"]): Promise<Upload[] | undefined> {
  if (!files) return undefined;
  const { uploadOf } = await import("../../runtime/attachments.js");
  return files.map((file) => (typeof file === "string" ? uploadOf(file, ".") : file));
}

function remoteJob(client: Client, id: string): LiveJob {
  const post = async <Name extends Operation>(name: Name, input: Input<Name>): Promise<void> => {
    await client.call(name, input);
  };

  const job: LiveJob = {
    id,
    status: () => client.call("GET /jobs/{id}", { id }),
    events: (options = {}) => remoteEvents(client, id, options),
    async result() {
      for await (const _ of job.events({ after: (await job.status()).seq }));
      return job.status();
    },
    resume: (body) => post("POST /jobs/{id}/resume", { id, body }),
    continue: async (text, limits) =>
      post("POST /jobs/{id}/continue", { id, body: { text, ...limits, attach: await uploads(limits?.attach) } }),
    send: (to, text, options) => post("POST /jobs/{id}/messages", { id, body: { to, text, ...options } }),
    revise: (task, instructions) => post("POST /jobs/{id}/revise", { id, body: { task, instructions } }),
    approve: (approvalId, body) => post("POST /jobs/{id}/approvals/{approvalId}/approve", { id, approvalId, body }),
    deny: (approvalId, reason) =>
      post("POST /jobs/{id}/approvals/{approvalId}/deny", { id, approvalId, body: { reason } }),
    pick: (attempt) => post("POST /jobs/{id}/pick", { id, body: { attempt } }),
    stop: (body) => post("POST /jobs/{id}/stop", { id, body }),
    diff: (query) => client.call("GET /jobs/{id}/diff", { id, query }),
    undo: async (body) => (await client.call("POST /jobs/{id}/undo", { id, body })).paths,
    commit: async () => (await client.call("POST /jobs/{id}/commit", { id })).committed,
    publish: (options) => post("POST /jobs/{id}/pull-request", { id, body: { base: options?.base } }),
    recover: async () => (await client.call("POST /jobs/{id}/recover", { id })).paths,
    apply: async () => (await client.call("POST /jobs/{id}/apply", { id })).paths,

    follow: (after, signal) => remoteEvents(client, id, { after, signal, follow: "always" }),
    say: async (text, options) =>
      post("POST /jobs/{id}/say", { id, body: { text, ...options, attach: await uploads(options?.attach) } }),
    interrupt: () => post("POST /jobs/{id}/interrupt", { id }),
    async adjust({ model, ...body }) {
      if (model !== undefined) throw new Refusal("bad_usage", "Whoever runs the server sets the model.");
      await post("POST /jobs/{id}/adjust", { id, body });
    },
    check: async (signal) => (await client.call("POST /jobs/{id}/check", { id }, { signal })).checks,
    watch: (listener, signal) => void remoteFragments(client, id, listener, signal),
    leave: () => post("POST /jobs/{id}/leave", { id }),
  };
  return job;
}

const RETRY_MS = 500;
/** About a minute, which is long enough for a server to restart. */
const MOST_RETRIES = 120;
/** Refusals that a restart of the server, its proxy or its database can cause. */
const PASSING = ["server_unreachable", "bad_server", "store_unavailable", "closed"];

/** The server writes each event's data on one line. A line that was cut short is dropped. */
async function* eventsIn<Item = JobEvent>({ body }: Response): AsyncGenerator<Item> {
  let rest = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
  }
}

/** A job's events, with no gap and no repeat however often the connection is lost. */
async function* remoteEvents(
  client: Client,
  id: string,
  { after = 0, follow = true, signal }: { after?: number; follow?: boolean | "end" | "always"; signal?: AbortSignal },
): AsyncGenerator<JobEvent> {
  const until = follow === "always" ? "never" : follow === "end" ? "end" : follow ? "pause" : "now";
  const status = () => client.call("GET /jobs/{id}", { id }, { signal });
  const last = follow ? Infinity : (await status()).seq;

  for (let retries = 0; after < last; ) {
    try {
      const stream = await client.request("GET /jobs/{id}/events", { id, query: { after, until } }, { signal });
      retries = 0;
      for await (const event of eventsIn(stream)) {
        after = event.seq;
        yield event;
      }
      // A stream also closes when the server has trouble, so only the job itself can say that this was all.
      const { seq, paused, ...job } = await status();
      const isOver = until !== "never" && (isAtRest(job) || (paused && until === "pause"));
      if (after >= last || (after >= seq && isOver)) return;
    } catch (error) {
      signal?.throwIfAborted();
      if (++retries > MOST_RETRIES || (error instanceof Refusal && !PASSING.includes(error.code))) throw error;
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}

/** Whatever breaks this stream also breaks that of the events, which reports it. */
async function remoteFragments(
  client: Client,
  id: string,
  listener: (fragment: Fragment) => void,
  signal: AbortSignal,
): Promise<void> {
  const read = async (): Promise<void> => {
    const stream = await client.request("GET /jobs/{id}/fragments", { id }, { signal });
    for await (const fragment of eventsIn<Fragment>(stream)) listener(fragment);
  };
  while (!signal.aborted)
    await read()
      .catch(() => {})
      .then(() => sleep(RETRY_MS));
}
