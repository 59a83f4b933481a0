import type { Query } from "../statement.js";
import { table } from "./table.js";

export function people(): Query[] {
  return [
    table("workspaces", ["id"], { id: "text", name: "text", createdAt: "bigint" }),
    table("users", ["id"], { id: "text", workspaceId: "text", name: "text", role: "text", createdAt: "bigint" }),
    table("projects", ["id"], { id: "text", workspaceId: "text", name: "text", dir: "text", createdAt: "bigint" }),
    table("origins", ["jobId"], { jobId: "text", workspaceId: "text", projectId: "text", originatorId: "text" }),
  ];
}
