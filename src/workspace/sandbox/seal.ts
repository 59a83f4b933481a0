import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../types/json.js";
import { statOf } from "../files.js";
import { ownPaths, realOrSame, type Scope, within } from "../paths.js";
import { findSystemProgram } from "../process.js";
import { sandboxStatus } from "./sandbox.js";
import { repositoryOf } from "./survey.js";

// An outside agent runs outside the sandbox, since it needs its login and its provider. In a sealed job it still has
// all that, and only what the seal hides is taken out of its view.

interface Program {
  program: string;
  args: string[];
}

/** With the host's `/proc`, another process's root would lead round the mounts. */
const VIEW = "--unshare-user --unshare-pid --die-with-parent --dev-bind / / --proc /proc".split(" ");
/** Root could otherwise undo the mounts. It needs this one to map itself into an agent's own sandbox. */
const ROOT_RIGHTS = "--cap-drop ALL --cap-add CAP_SETFCAP".split(" ");

/** Where agents keep the transcripts of their earlier sessions, which may hold any of the project's files. */
function transcriptFolders({
  HOME = "/nonexistent",
  CLAUDE_CONFIG_DIR,
  CODEX_HOME,
  GEMINI_CLI_HOME,
}: Environment): string[] {
  const under = (folder: string, ...names: string[]): string[] => names.map((name) => join(folder, name));
  return [
    ...under(CLAUDE_CONFIG_DIR || join(HOME, ".claude"), "projects", "file-history"),
    ...under(CODEX_HOME || join(HOME, ".codex"), "sessions", "archived_sessions"),
    ...under(join(GEMINI_CLI_HOME || HOME, ".gemini"), "tmp", "history"),
    ...under(join(HOME, ".local/share/opencode"), "snapshot"),
  ];
}

/** How to start an outside agent's program. `folder` is its member's own, and `env` its environment. */
export async function underSeal(given: Program, scope: Scope, folder: string, env: Environment): Promise<Program> {
  const { seal, home, dir, policy } = scope;
  if (!seal || policy.sandbox === "off") return given;
  const bwrap = (await sandboxStatus(scope.env)).kind === "bubblewrap" && findSystemProgram("bwrap", scope.env);
  if (!bwrap) return given;

  mkdirSync(folder, { recursive: true });
  const hidden = [...new Set([home, ...seal.hidden].map(realOrSame))].filter((path) => existsSync(path));
  const own = [...ownPaths(scope), realOrSame(folder), repositoryOf(dir)?.top ?? dir];
  const mounts = [
    ...hidden.map((at) => ({ at, how: statOf(at)?.isDirectory() ? ["--tmpfs"] : ["--ro-bind", "/dev/null"] })),
    ...own.filter((at) => within(hidden, at)).map((at) => ({ at, how: ["--bind-try", at] })),
    ...transcriptFolders(env).flatMap((at, index) => {
      if (!existsSync(dirname(at))) return [];
      // It outlasts the run, so that the agent can take up its own session again.
      const kept = join(folder, "transcripts", String(index));
      mkdirSync(kept, { recursive: true });
      return { at: realOrSame(at), how: ["--bind", kept] };
    }),
  ].toSorted((a, b) => a.at.length - b.at.length);
  const view = [
    ...VIEW,
    ...(process.getuid?.() === 0 ? ROOT_RIGHTS : []),
    ...mounts.flatMap(({ at, how }) => [...how, at]),
  ];
  return { program: bwrap, args: [...view, "--chdir", dir, "--", given.program, ...given.args] };
}
