import type { Input } from "../../src/server/wire";
import { api } from "../api/client";
import { tell } from "../ui/toasts";

/** A change can succeed and still fail to wake the assignee, which the person must hear of. */
export async function changeIssue(id: string, body: Input<"PATCH /issues/{id}">["body"]): Promise<void> {
  const { triggers } = await api("PATCH /issues/{id}", { id, body });
  for (const { outcome, target, message } of triggers)
    if (outcome === "blocked") tell(`${target.name} was not woken. ${message}`);
}
