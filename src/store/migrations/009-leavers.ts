import { sql } from "kysely";
import { builder, type Query } from "../statement.js";
import { table } from "./table.js";

export function leavers(): Query[] {
  // Older runs did not record their agent. Their issue's first job did; for the rest, the rule as it stands must do.
  const agentId = sql<string>`coalesce(
    (select "agentId" from "issueJobs" where "issueJobs"."issueId" = firings."issueId" order by seq limit 1),
    (select "leaderId" from squads where squads.id = firings."squadId"),
    (select "assigneeId" from autopilots where autopilots.id = firings."autopilotId"))`;
  const originatorId = sql<string>`(select "ownerId" from autopilots where autopilots.id = firings."autopilotId")`;
  return [
    builder.schema.alterTable("users").addColumn("disabledAt", "bigint"),
    builder.schema.alterTable("autopilots").addColumn("deletedAt", "bigint"),
    builder.schema.alterTable("firings").addColumn("agentId", "text"),
    builder.schema.alterTable("firings").addColumn("originatorId", "text"),
    builder.updateTable("firings").set({ agentId, originatorId }),
    table("servers", ["address"], {
      address: "text",
      publicAddress: "text?",
      workspaceId: "text",
      createdAt: "bigint",
    }),
  ];
}
