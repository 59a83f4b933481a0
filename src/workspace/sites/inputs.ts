import { join } from "node:path";
import { noticeOnce, post } from "../../kernel/commands/messages.js";
import type { JobSetup } from "../../store/schema.js";
import type { BranchInput } from "../../types/assignment.js";
import { HOST } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { statOf, textOf } from "../files.js";
import { requireTip } from "../git/commits.js";
import { namePaths } from "../snapshots/restore.js";
import type { Mirror } from "./mirror.js";
import type { Sites } from "./sites.js";
import type { WorkspaceUser } from "./workspace.js";

/**
 * Merges the branches that a job builds on into its own. Doing it again changes nothing. Resolves to the first whose
 * conflicts are for the lead to resolve.
 */
export async function mergeInputs(
  { name, inputs = [] }: NonNullable<JobSetup["branch"]>,
  sites: Sites,
  run: WorkspaceUser,
  mirror: Mirror | undefined,
): Promise<BranchInput | undefined> {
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

  for (const input of inputs) {
    const { branch, label, isOptional } = input;
    const conflicts = await bringIn(branch);
    if (conflicts.length === 0) continue;
    if (input.leadResolves) return input;
    const what = `The work of ${label} conflicts with ${name} in ${namePaths(conflicts)}.`;
    const advice = `Merge ${branch} into that branch yourself, or remove the dependency. Then try again.`;
    if (!isOptional) throw new Refusal("input_conflict", `${what} ${advice}`);
    await run.act(async (tx) => noticeOnce(tx, `${what} It is done already, so this job goes on without ${branch}.`));
  }
  return undefined;
}

/** Merges such a branch into the lead's worktree, and tells the lead where the conflicts are. */
export async function bringInput(
  { branch, label }: BranchInput,
  sites: Sites,
  site: number,
  run: WorkspaceUser,
): Promise<void> {
  const { checkout } = await sites.branch.site(sites.nameOf(site));
  const worktree = sites.worktree(site);
  const conflicts = await worktree.bring(await requireTip(checkout, branch));
  if (conflicts.length === 0) return;
  const places = conflicts.map((path) => {
    const file = join(worktree.dir, path);
    const starts = (statOf(file)?.isFile() ? textOf(file) : "")
      .split("\n")
      .flatMap((line, at) => (line.startsWith("<<<<<<< ") ? [at + 1] : []));
    return starts.length > 0 ? `${path} (from line ${starts.slice(0, 10).join(" and ")})` : `${path} (no markers)`;
  });
  const text = `The host has merged ${label} into your files. Before you deliver, edit away the conflicts in ${namePaths(places)}: keep both sides' changes, and leave no marker.`;
  await run.act(async (tx, { member }) => post(tx, HOST, member, text, true));
}
