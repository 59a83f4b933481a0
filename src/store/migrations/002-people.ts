import type { Query } from "../statement.js";
import { index, table, workspaceTable } from "./table.js";

export function people(): Query[] {
  return [
    table("workspaces", ["id"], { id: "text", name: "text", createdAt: "bigint" }),
    workspaceTable("users", ["id"], { id: "text", name: "text", role: "text", createdAt: "bigint" }),
    workspaceTable("projects", ["id"], { id: "text", name: "text", dir: "text", createdAt: "bigint" }),
    workspaceTable(
      "origins",
      ["jobId"],
      { jobId: "text", projectId: "text", originatorId: "text" },
      { projectId: "projects", originatorId: "users" },
    ),
    index("workspaces_by_name", "workspaces", ["name"], { unique: true }),
    index("projects_by_dir", "projects", ["workspaceId", "dir"], { unique: true }),
    index("origins_by_workspace", "origins", ["workspaceId"]),

    workspaceTable(
      "tokens",
      ["id"],
      {
        id: "text",
        hash: "text",
        userId: "text",
        kind: "text",
        name: "text",
        jobId: "text?",
        runId: "integer?",
        createdAt: "bigint",
        expiresAt: "bigint?",
      },
      { userId: "users" },
    ),
    index("tokens_by_hash", "tokens", ["hash"], { unique: true }),

    table("receipts", ["id"], { id: "text", fingerprint: "text", body: "text", createdAt: "bigint" }),
    index("receipts_by_age", "receipts", ["createdAt"]),
  ];
}
