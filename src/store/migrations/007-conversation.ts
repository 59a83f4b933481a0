import { builder, type Query } from "../statement.js";
import { table } from "./table.js";

export function conversation(): Query[] {
  return [
    table("images", ["jobId", "id"], { jobId: "text", id: "text", mediaType: "text", data: "text" }),
    builder.schema.alterTable("messages").addColumn("images", "text"),
    builder.schema.alterTable("segments").addColumn("version", "integer"),
    builder.schema.alterTable("jobs").addColumn("background", "text"),
  ];
}
