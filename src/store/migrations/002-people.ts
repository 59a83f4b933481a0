import type { Query } from "../statement.js";
import { index, table } from "./table.js";

export function people(): Query[] {
  return [
    table("workspaces", ["id"], { id: "text", name: "text", createdAt: "bigint" }),
    table("users", ["id"], { id: "text", workspaceId: "text", name: "text", role: "text", createdAt: "bigint" }),
    table("projects", ["id"], { id: "text", workspaceId: "text", name: "text", dir: "text", createdAt: "bigint" }),
    table("origins", ["jobId"], { jobId: "text", workspaceId: "text", projectId: "text", originatorId: "text" }),
    index("workspaces_by_name", "workspaces", ["name"], { unique: true }),
    index("projects_by_dir", "projects", ["workspaceId", "dir"], { unique: true }),
    index("origins_by_workspace", "origins", ["workspaceId"]),

    table("tokens", ["id"], {
      id: "text",
      hash: "text",
      workspaceId: "text",
      userId: "text",
      kind: "text",
      name: "text",
      jobId: "text?",
      runId: "integer?",
      createdAt: "bigint",
      expiresAt: "bigint?",
    }),
    index("tokens_by_hash", "tokens", ["hash"], { unique: true }),

    table("receipts", ["id"], { id: "text", fingerprint: "text", body: "text", createdAt: "bigint" }),
    index("receipts_by_age", "receipts", ["createdAt"]),
  ];
}
