import type { TestForge } from "./driver.js";
import { startGitea } from "./gitea.js";
import { hasGitea } from "./gitea-server.js";
import { startGitHub } from "./github.js";

type Start = (options?: { isPrivate?: boolean }) => Promise<TestForge>;

/** For `describe.each(FORGES)("on %s", (_name, start) => …)`. */
export const FORGES: [string, Start][] = [["GitHub's stand-in", startGitHub]];
if (hasGitea) FORGES.push(["Gitea", startGitea]);
