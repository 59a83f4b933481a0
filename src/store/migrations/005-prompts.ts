import type { Query } from "../statement.js";
import { table } from "./table.js";

export function prompts(): Query[] {
  return [table("prompts", ["jobId", "id"], { jobId: "text", id: "integer", body: "text" })];
}
