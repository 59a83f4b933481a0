import type { Advert, NodeId, NodeRow } from "../../store/cluster-schema.js";
import type { JobRow } from "../../store/schema.js";
import type { Profile } from "../../types/profile.js";

/** Whether a node has the job's files, or the job has none yet. */
export function isAt({ place }: Readonly<JobRow>, node: NodeId): boolean {
  return !place || place.home === node.home;
}

/** Whether one process can see if the other lives, and end what it started. Machines may share a name by accident. */
export function areNeighbours(one: NodeId, other: NodeId): boolean {
  return one.host === other.host && (one.home === other.home || one.space === other.space);
}

/** Whether the job has files that no other host can get. */
export function isBound({ place, setup, holder, counts }: Readonly<JobRow>): boolean {
  if (!place) return false;
  return setup.branch ? !place.remote : holder !== null || counts.segments > 0;
}

/** What a node would need to run a member, if anything. A tool counts as custom if any of `nodes` advertises it. */
export function lackOf(advert: Advert, profile: Profile, nodes: readonly NodeRow[]): string | undefined {
  const { name, runner = "model", command, tools = [] } = profile;
  if (runner === "function") return advert.functions.includes(name) ? undefined : `the runner "${name}"`;
  // A profile that brings its own command is part of the project.
  if (runner !== "model" && !command?.length && !advert.runners.includes(runner)) return `the runner "${runner}"`;
  const tool = tools.find(
    (each) => !advert.tools.includes(each) && nodes.some((row) => row.advert.tools.includes(each)),
  );
  return tool && `the tool "${tool}"`;
}
