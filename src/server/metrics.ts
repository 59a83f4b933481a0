import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { liveRunsOfAllJobs } from "../kernel/queries/members.js";
import { statement } from "../store/statement.js";
import type { Store } from "../store/store.js";

const unfinished = statement<unknown, { paused: unknown }>((db) =>
  db.selectFrom("jobs").select("paused").where("endedAt", "is", null),
);

export interface Metrics {
  registry: Registry;
  requests: Histogram<"method" | "route" | "status">;
}

/** Requests and the process are this node's. Jobs and runs are the store's, so every node reports the same. */
export function createMetrics(store: Store): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });

  new Gauge({
    name: "muster_jobs",
    help: "Unfinished jobs.",
    labelNames: ["state"],
    registers,
    async collect() {
      const jobs = await store.read((session) => session.run(unfinished, {}));
      const paused = jobs.filter((job) => job.paused !== null).length;
      this.set({ state: "running" }, jobs.length - paused);
      this.set({ state: "paused" }, paused);
    },
  });
  new Gauge({
    name: "muster_live_runs",
    help: "Runs that hold a lease.",
    registers,
    async collect() {
      this.set((await store.read(liveRunsOfAllJobs)).length);
    },
  });
  const requests = new Histogram({
    name: "muster_http_request_duration_seconds",
    help: "Time until a reply began.",
    labelNames: ["method", "route", "status"],
    registers,
  });
  return { registry, requests };
}
