import type { Profile } from "../types/profile.js";

export const BUILT_IN_PROFILES: readonly Profile[] = [
  { name: "default", description: "General work, with all of its parent's tools.", instructions: "" },
  {
    name: "worker",
    description: "Makes a well-defined change and verifies it.",
    instructions:
      "Make the smallest change that meets the assignment, in the style of the code around it, and run its checks " +
      "before you deliver. Others may be working beside you: never undo what you did not write.",
  },
  {
    name: "explorer",
    description: "Read-only. Searches and reads to answer a question.",
    instructions:
      "Answer the question from what you read, and change nothing. Give the answer first, then the paths and lines " +
      "that show it. Say what you looked for and did not find.",
    readOnly: true,
  },
];
