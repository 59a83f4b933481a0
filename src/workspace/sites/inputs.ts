import { noticeOnce } from "../../kernel/commands/messages.js";
import type { JobSetup } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import { namePaths } from "../snapshots/restore.js";
import type { Mirror } from "./mirror.js";
import type { Sites } from "./sites.js";
import type { WorkspaceUser } from "./workspace.js";

/** Merges the branches that a job builds on into its own. Doing it again changes nothing. */
export async function mergeInputs(
  { name, inputs = [] }: NonNullable<JobSetup["branch"]>,
  sites: Sites,
  run: WorkspaceUser,
  mirror: Mirror | undefined,
): Promise<void> {
  /** Resolves to the files that conflict. */
  async function bringIn(other: string): Promise<string[]> {
    await mirror?.fetch(other);
    for (;;) {
      await (mirror ? mirror.follow() : sites.startBranch());
      const merged = await sites.branch.merge(other);
      if (!merged || "conflicts" in merged) return merged?.conflicts ?? [];
      if ((!mirror || (await mirror.advance(merged))) && (await sites.branch.advance(merged))) return [];
    }
  }

  for (const { branch, label, isOptional } of inputs) {
    const conflicts = await bringIn(branch);
    if (conflicts.length === 0) continue;
    const what = `The work of ${label} conflicts with ${name} in ${namePaths(conflicts)}.`;
    const advice = `Merge ${branch} into that branch yourself, or remove the dependency. Then try again.`;
    if (!isOptional) throw new Refusal("input_conflict", `${what} ${advice}`);
    await run.act(async (tx) => noticeOnce(tx, `${what} It is done already, so this job goes on without ${branch}.`));
  }
}
