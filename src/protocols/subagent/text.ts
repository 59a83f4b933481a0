import type { Profile } from "../../nouns/profile.js";
import { head, lines } from "../../nouns/text.js";

export const SUBAGENT =
  "You are a subagent with one assignment. You cannot ask questions or delegate: where something is unclear, take the most sensible reading and say so in your summary, which is all that the agent who asked will see.";

export const TASK = {
  tool: "Hand bounded work to a subagent with a fresh context, and get its checked result. Several calls in one reply run side by side. It cannot ask back, so give it all that it needs.",
  name: "A short name, unique in the job.",
  profile: "One of the profiles in your instructions. Default: default.",
  background: "true: go on at once, and get the result later as a message.",
};

export const CHILD = "The subagent's name.";
export const TASK_STATUS = "Look at one of your subagents. Never poll: a result reaches you by itself.";
export const TASK_STEER = {
  tool: "Guide a subagent that is running, or have one that has finished revise its work. Its result comes as a message.",
  text: "What it should do differently. It keeps its context.",
};
export const TASK_STOP = {
  tool: "Stop one of your subagents. Its changes stay unless you revert them.",
  revert: "true: also undo its changes, and reject its result if it has finished.",
};

export function profileList(profiles: Profile[]): string {
  return lines(
    "Profiles:",
    ...profiles.map(({ name, description }) => `- ${name}: ${head(description.replace(/\s+/g, " "), 300)}`),
  );
}

export function inBackground(name: string): string {
  return `Subagent "${name}" has started. Its result will come as a message; to wait for it, reply without a tool call.`;
}

export function queuedBehind(name: string, holder: string): string {
  return `The roots of "${name}" overlap those of "${holder}", so one waits for the other.`;
}
