import { builder, type Query } from "../statement.js";

export function files(): Query[] {
  return [
    builder.schema.alterTable("jobs").addColumn("files", "text"),
    builder.schema.alterTable("segments").addColumn("span", "text"),
    builder.schema.alterTable("deliveries").addColumn("stamp", "text"),
  ];
}
