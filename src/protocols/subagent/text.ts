export const SUBAGENT =
  "You are a subagent with one assignment. You cannot ask questions or delegate: where something is unclear, take the most sensible reading and say so in your summary, which is all that the agent who asked will see.";

export const TASK = {
  tool: "Hand bounded work to a subagent, which cannot ask back, and get its checked result. Calls in one reply run side by side.",
  name: "A short name, unique in the job.",
  profile: "One of the profiles in your instructions.",
  background: "true: go on at once; the result comes as a message.",
};

export const TASK_STATUS = "Look at your subagent. Never poll: its result comes by itself.";
export const TASK_STEER = "Guide your running subagent, or have a finished one revise its work.";
export const TASK_STOP = "Stop your subagent. With revert, also undo its changes and reject its result.";

export function inBackground(name: string): string {
  return `Subagent "${name}" has started. Its result will come as a message; to wait for it, reply without a tool call.`;
}

export function queuedBehind(name: string, holder: string): string {
  return `The roots of "${name}" overlap those of "${holder}", so one waits for the other.`;
}

export function leftRunning(name: string): string {
  return `A message from the person follows. Subagent "${name}" goes on in the background, and its result will come as a message; to wait for it, reply without a tool call.`;
}
