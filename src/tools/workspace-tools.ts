import type { Tool } from "./tool.js";
import { bash } from "./workspace/bash.js";
import { edit } from "./workspace/edit.js";
import { find } from "./workspace/find.js";
import { grep } from "./workspace/grep.js";
import { read } from "./workspace/read.js";
import { write } from "./workspace/write.js";

/** The tools that work on files and run commands. */
export const workspaceTools: Tool[] = [read, write, edit, bash, grep, find].map((tool) => ({
  ...tool,
  origin: "workspace",
}));
