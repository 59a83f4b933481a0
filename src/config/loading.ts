import { join, relative } from "node:path";
import type { Environment } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { filesUnder, readText, userFolder } from "./files.js";
import type { Settings } from "./settings.js";
import { type Grant, grantAll } from "./trust.js";

/** What the readers of a project's files share. */
export interface Loading {
  dir: string;
  home: string;
  env: Environment;
  /** From the repository's root down to `dir`. */
  folders: string[];
  settings: Settings;
  grant: Grant;
  notices: Set<string>;
}

/** Where agents' and skills' folders may be, by the tool whose convention it is. */
export type Convention = ".codex" | ".agents" | ".claude" | ".muster";

export interface Source {
  convention: Convention;
  folder: string;
  /** The user's own files need no trust. */
  grant: Grant;
}

/** The `kind` folders of the user and then of the project. A later one beats an earlier one. */
export function sourcesOf(loading: Loading, kind: "agents" | "skills", conventions: Convention[]): Source[] {
  const { env, home, folders, grant } = loading;
  const moved = { ".codex": env.CODEX_HOME, ".agents": undefined, ".claude": env.CLAUDE_CONFIG_DIR, ".muster": home };
  const own = conventions.map((convention) => ({
    convention,
    folder: join(moved[convention] || join(userFolder(env), convention), kind),
    grant: grantAll,
  }));
  const project = folders.flatMap((folder) =>
    conventions.map((convention) => ({ convention, folder: join(folder, convention, kind), grant })),
  );
  return [...own, ...project.filter(({ folder }) => !own.some((source) => source.folder === folder))];
}

/** Calls `read` with each matching file of a source. A fault in another tool's file is a notice, not a refusal. */
export function readEach(
  loading: Loading,
  source: Source,
  { name, depth }: { name: RegExp; depth: number },
  read: (text: string, path: string) => void,
): void {
  const attempt = source.convention === ".muster" ? (work: () => void) => work() : tolerate.bind(null, loading);
  attempt(() => {
    for (const path of filesUnder(source.folder, name, depth)) {
      attempt(() => {
        const text = readText(path, loading.settings.limits.fileBytes);
        if (text === undefined)
          throw new Refusal("unreadable_file", `${path} is a link to nothing. Mend or remove it.`);
        read(text, path);
      });
    }
  });
}

export function tolerate(loading: Loading, work: () => void): void {
  try {
    work();
  } catch (error) {
    loading.notices.add(`Left out ${messageOf(error)}`);
  }
}

/** Asks on behalf of one file. */
export function grantForFile(dir: string, path: string, grant: Grant): (key: string, value: unknown) => boolean {
  return (key, value) => grant({ file: relative(dir, path), key, value });
}
