import type { Job } from "../../api.js";
import type { Input, Operation } from "../../server/wire.js";
import type { Client } from "./client.js";
import { remoteEvents } from "./events.js";

export function remoteJob(client: Client, id: string): Job {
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
    undo: async () => (await client.call("POST /jobs/{id}/undo", { id })).paths,
    apply: async () => (await client.call("POST /jobs/{id}/apply", { id })).paths,
  };
  return job;
}
