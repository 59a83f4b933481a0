import type { Muster } from "../../api.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { remoteJob } from "./job.js";
import { connect } from "./server.js";

/** A server as a Muster. Its jobs run there, so closing this parks nothing. */
export function remoteMuster(cli: Cli, address: string, project: string | undefined): Muster {
  const client = connect(cli, address);
  const close = async (): Promise<void> => {};
  return {
    async start({ key, ...options }) {
      const headers = key === undefined ? undefined : { "idempotency-key": key };
      const { id } = await client.call("POST /jobs", { body: { ...options, project } }, { headers });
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
