import { BASE } from "../git.js";
import { DIR } from "../world.js";

/** Only a job with attempts asks for worktrees. Every other works in the shared directory. */
export const findRepository = async () => ({ top: DIR, prefix: "", head: BASE, dirty: false });
export const currentBranch = async () => "main";
export const musterBranches = async () => [];
export const freeBranchName = (wanted: string) => wanted;
export const keptApart = () => undefined;
