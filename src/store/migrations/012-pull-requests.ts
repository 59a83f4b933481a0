import { builder, type Query } from "../statement.js";
import { index, table } from "./table.js";

export function pullRequests(): Query[] {
  return [
    table("pullRequests", ["id"], {
      id: "text",
      jobId: "text",
      dueAt: "bigint?",
      asked: "integer",
      holder: "text?",
      body: "text",
    }),
    index("pull_requests_due", "pullRequests", ["dueAt"], { set: "dueAt" }),
    index("pull_requests_job", "pullRequests", ["jobId"]),
    builder.schema.alterTable("autopilots").addColumn("label", "text"),
    builder.schema.alterTable("autopilots").addColumn("pollAt", "bigint"),
    builder.schema.alterTable("autopilots").addColumn("explanation", "text"),
    index("autopilots_polls", "autopilots", ["pollAt"], { set: "pollAt" }),
  ];
}
