import { builder, type Query } from "../statement.js";
import { table } from "./table.js";

export function cluster(): Query[] {
  return [
    builder.schema.alterTable("jobs").addColumn("place", "text"),
    table("nodes", ["id"], { id: "text", node: "text", advert: "text", aliveUntil: "bigint" }),
    table("peers", ["home", "name"], { home: "text", name: "text" }),
    table("outbox", ["jobId", "seq"], {
      jobId: "text",
      seq: "integer",
      fromId: "integer?",
      sender: "text",
      peer: "text",
      toMember: "text",
      toJob: "text",
      text: "text",
      createdAt: "bigint",
    }),
  ];
}
