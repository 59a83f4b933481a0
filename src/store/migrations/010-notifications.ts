import type { Query } from "../statement.js";
import { index, table } from "./table.js";

export function notifications(): Query[] {
  return [
    table("webhooks", ["workspaceId", "home", "id"], { workspaceId: "text", home: "text", id: "text" }),
    table("notifications", ["webhookId", "id"], {
      webhookId: "text",
      id: "text",
      body: "text",
      tries: "integer",
      dueAt: "bigint",
      createdAt: "bigint",
    }),
    index("notifications_oldest", "notifications", ["webhookId", "createdAt", "id"]),
  ];
}
