import type { Job } from "../../api.js";
import type { JobStatus } from "../../types/status.js";
import type { Client } from "./client.js";
import { remoteEvents } from "./events.js";

export function remoteJob(client: Client, id: string): Job {
  const path = `/jobs/${id}`;
  const approval = (code: string): string => `approvals/${encodeURIComponent(code)}`;
  const post = <Reply = void>(verb: string, body?: object): Promise<Reply> =>
    client.call<Reply>("POST", `${path}/${verb}`, { body });

  const job: Job = {
    id,
    status: () => client.call<JobStatus>("GET", path),
    events: (options = {}) => remoteEvents(client, path, options),
    async result() {
      for await (const _ of job.events({ after: (await job.status()).seq }));
      return job.status();
    },
    resume: (limits) => post("resume", limits),
    continue: (text, limits) => post("continue", { text, ...limits }),
    send: (to, text, options) => post("messages", { to, text, ...options }),
    revise: (task, instructions) => post("revise", { task, instructions }),
    approve: (code, options) => post(`${approval(code)}/approve`, options),
    deny: (code, reason) => post(`${approval(code)}/deny`, { reason }),
    stop: (options) => post("stop", options),
    diff: (query) => client.call("GET", `${path}/diff`, { query }),
    undo: async () => (await post<{ paths: string[] }>("undo")).paths,
    apply: async () => (await post<{ paths: string[] }>("apply")).paths,
  };
  return job;
}
