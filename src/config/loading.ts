import { realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Environment } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { filesUnder, readText, userFolder } from "./files.js";
import type { Findings } from "./findings.js";
import type { Settings } from "./settings.js";
import type { Grant } from "./trust.js";

/** Where a project's files are, and where what is found in them goes. */
export interface Location {
  /** The real path in which the job starts. */
  dir: string;
  root: string;
  /** From `root` down to `dir`. */
  folders: string[];
  home: string;
  env: Environment;
  grant: Grant;
  findings: Findings;
}

/** What the readers of a project's files share. */
export interface Loading extends Location {
  settings: Settings;
}

/** Where agents', skills' and commands' folders may be, by the tool whose convention it is. */
export type Convention = ".codex" | ".agents" | ".claude" | ".muster";

export interface Source {
  convention: Convention;
  folder: string;
  /** The folder of the project that it belongs to. Unset for the user's own, which need no trust. */
  owner?: string;
}

/** A folder's README is about its files, and is not one of them. */
export const MARKDOWN_FILES = { name: /^(?!readme\.md$).*\.md$/i, depth: 8 };

export function userFolderOf(convention: Convention, { env, home }: Pick<Location, "env" | "home">): string {
  const moved = { ".codex": env.CODEX_HOME, ".agents": undefined, ".claude": env.CLAUDE_CONFIG_DIR, ".muster": home };
  return moved[convention] || join(userFolder(env), convention);
}

/** The `kind` folders of the user and then of the project. A later one beats an earlier one. */
export function sourcesOf(
  loading: Loading,
  kind: "agents" | "skills" | "commands",
  conventions: Convention[],
): Source[] {
  const own = conventions.map((convention) => ({ convention, folder: join(userFolderOf(convention, loading), kind) }));
  const project = loading.folders.flatMap((owner) =>
    conventions.map((convention) => ({ convention, folder: join(owner, convention, kind), owner })),
  );
  return [...own, ...project.filter(({ folder }) => !own.some((source) => source.folder === folder))];
}

export function findFiles(
  folder: string,
  { name, depth }: { name: RegExp; depth: number },
  findings: Findings,
): string[] {
  return filesUnder(folder, name, depth, (path) =>
    findings.unused(`Folders ${depth} or more deep are not searched`, path),
  );
}

/** Calls `read` with each matching file of a source. A fault in another tool's file is a notice, not a refusal. */
export function readEach(
  loading: Loading,
  source: Source,
  files: { name: RegExp; depth: number },
  read: (text: string, path: string) => void,
): void {
  const attempt = source.convention === ".muster" ? (work: () => void) => work() : tolerate.bind(null, loading);
  attempt(() => {
    for (const path of findFiles(source.folder, files, loading.findings)) {
      attempt(() => {
        const text = readText(path, loading.settings.limits.fileBytes);
        if (text === undefined)
          throw new Refusal("unreadable_file", `${path} is a link to nothing. Mend or remove it.`);
        read(text, path);
      });
    }
  });
}

export function tolerate({ findings }: Pick<Location, "findings">, work: () => void): void {
  try {
    work();
  } catch (error) {
    findings.notice(`Left out ${messageOf(error)}`);
  }
}

/** Where a repository's file really is. Refuses one outside, or a clone could send any file of the user's to a model. */
export function realPathWithin(root: string, path: string): string {
  const real = realpathSync(path);
  if (relative(root, real).split(sep)[0] !== "..") return real;
  throw new Refusal("outside_project", `${path}: it leads out of the repository. Copy the text in instead.`);
}

export type IsGranted = (key: string, value: unknown, gate?: boolean) => boolean;

/** Asks on behalf of one file. `folder` is that of the project which it belongs to, if it is not the user's own. */
export function grantForFile({ dir, grant }: Location, folder: string | undefined, path: string): IsGranted {
  if (folder === undefined) return () => true;
  return (key, value, gate) => grant({ folder, file: relative(dir, path), key, value, gate });
}
