import { setTimeout as sleep } from "node:timers/promises";
import type { Job, Muster } from "../../api.js";
import type { Body, Input, Operation } from "../../server/wire.js";
import type { JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { type Client, connect } from "./client.js";

/** A server as a Muster. Its jobs run there, so closing this parks nothing. */
export function remoteMuster(cli: Cli, address: string, project: string | undefined): Muster {
  const client = connect(cli, address);
  const close = async (): Promise<void> => {};
  return {
    async start({ key, ...options }) {
      const headers = key === undefined ? undefined : { "idempotency-key": key };
      // The command line never gives a zod schema, which is all that the library takes and the API does not.
      const body = { ...options, project } as Body<"POST /jobs">;
      const { id } = await client.call("POST /jobs", { body }, { headers });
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

    jobs: ({ all, limit } = {}) => client.list("GET /jobs", { query: all ? {} : { project } }, limit),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function remoteJob(client: Client, id: string): Job {
  const post = async <Name extends Operation>(name: Name, input: Input<Name>): Promise<void> => {
    await client.call(name, input);
  };

  const job: Job = {
    id,
    status: () => client.call("GET /jobs/{id}", { id }),
    events: (options = {}) => remoteEvents(client, id, options),
    async result() {
      for await (const _ of job.events({ after: (await job.status()).seq }));
      return job.status();
    },
    resume: (body) => post("POST /jobs/{id}/resume", { id, body }),
    continue: (text, limits) => post("POST /jobs/{id}/continue", { id, body: { text, ...limits } }),
    send: (to, text, options) => post("POST /jobs/{id}/messages", { id, body: { to, text, ...options } }),
    revise: (task, instructions) => post("POST /jobs/{id}/revise", { id, body: { task, instructions } }),
    approve: (approvalId, body) => post("POST /jobs/{id}/approvals/{approvalId}/approve", { id, approvalId, body }),
    deny: (approvalId, reason) =>
      post("POST /jobs/{id}/approvals/{approvalId}/deny", { id, approvalId, body: { reason } }),
    stop: (body) => post("POST /jobs/{id}/stop", { id, body }),
    diff: (query) => client.call("GET /jobs/{id}/diff", { id, query }),
    undo: async (body) => (await client.call("POST /jobs/{id}/undo", { id, body })).paths,
    recover: async () => (await client.call("POST /jobs/{id}/recover", { id })).paths,
    apply: async () => (await client.call("POST /jobs/{id}/apply", { id })).paths,
  };
  return job;
}

const RETRY_MS = 500;
/** About a minute, which is long enough for a server to restart. */
const MOST_RETRIES = 120;
/** Refusals that a restart of the server, its proxy or its database can cause. */
const PASSING = ["server_unreachable", "bad_server", "store_unavailable", "closed"];

/** The server writes each event's data on one line. A line that was cut short is dropped. */
async function* eventsIn({ body }: Response): AsyncGenerator<JobEvent> {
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
  { after = 0, follow = true, signal }: NonNullable<Parameters<Job["events"]>[0]>,
): AsyncGenerator<JobEvent> {
  const until = follow === "end" ? "end" : follow ? "pause" : "now";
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
      const { seq, endedAt, paused } = await status();
      if (after >= last || (after >= seq && (endedAt !== null || (paused && until === "pause")))) return;
    } catch (error) {
      signal?.throwIfAborted();
      if (++retries > MOST_RETRIES || (error instanceof Refusal && !PASSING.includes(error.code))) throw error;
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}
