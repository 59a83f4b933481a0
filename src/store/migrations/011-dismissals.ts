import { builder, type Query } from "../statement.js";

export function dismissals(): Query[] {
  return [builder.schema.alterTable("jobs").addColumn("dismissedAt", "bigint")];
}
