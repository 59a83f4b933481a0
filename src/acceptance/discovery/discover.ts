import { foldersDownTo } from "../../config/project-root.js";
import type { Environment } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import { cargoChecks, cmakeChecks, goChecks, makeChecks, mavenChecks } from "./build-tools.js";
import { type Candidate, openFolder } from "./candidate.js";
import { nodeChecks } from "./node.js";
import { pythonChecks } from "./python.js";

const FINDERS = [nodeChecks, pythonChecks, cargoChecks, goChecks, mavenChecks, cmakeChecks, makeChecks];
const KINDS: Candidate["kind"][] = ["test", "lint", "types"];

export interface Discovery {
  /** Where the commands are to run. */
  dir: string;
  /** In the order in which to try them. */
  candidates: Candidate[];
  /** The files that could not be read, and why. */
  faults: string[];
}

/** Finds the test, lint and type commands in `dir`, or in the nearest folder above it in the repository. It runs nothing. */
export function discoverChecks(dir: string, env: Environment): Discovery {
  for (const each of foldersDownTo(dir).reverse()) {
    const faults: string[] = [];
    const found = FINDERS.flatMap((find) => {
      try {
        return find(openFolder(each, env));
      } catch (error) {
        faults.push(messageOf(error));
        return [];
      }
    });
    const rankOf = ({ kind, isFallback }: Candidate): number => 2 * KINDS.indexOf(kind) + (isFallback ? 1 : 0);
    const candidates = found.sort((left, right) => rankOf(left) - rankOf(right));
    if (candidates.length + faults.length > 0) return { dir: each, candidates, faults };
  }
  return { dir, candidates: [], faults: [] };
}

/** Whether a command is still of use, given those that are chosen already. */
export function isWanted({ kind, isFallback }: Candidate, chosen: Candidate[]): boolean {
  return !isFallback || !chosen.some((each) => each.kind === kind);
}

/** The commands that `muster init` would keep if none of them failed. */
export function firstChoices({ candidates }: Discovery): string[] {
  const chosen: Candidate[] = [];
  for (const candidate of candidates) if (!candidate.objection && isWanted(candidate, chosen)) chosen.push(candidate);
  return chosen.map(({ command }) => command);
}
