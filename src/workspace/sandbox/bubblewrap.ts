import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { realOrSame } from "../path-rules.js";
import { contains, relativeTo, resolvePath } from "../paths.js";
import { type Confinement, within } from "./confinement.js";
import { type Call, indexOverlooking, repositoryOf, textOf, trackedFiles } from "./repository.js";
import { stage, statOf, unstage } from "./stage.js";

/** Without `--cap-drop`, a command run as root could undo the mounts. */
export const ISOLATION = "--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split(
  " ",
);
/** Where the host keeps sockets and other people's files. */
const SHARED = ["/run", "/var/run", "/var/tmp"];
/** Bubblewrap takes 9,000 arguments. */
const MAX_MOUNTS = 2500;

interface Mount {
  at: string;
  /** `empty` hides a folder, and `blank` a file. */
  kind: "read" | "write" | "empty" | "blank";
  from?: string;
}

/** The arguments for one command, and what to do once it is over. `finish` resolves to notes for its author. */
export async function bubblewrap(
  confinement: Confinement,
  call: Call,
): Promise<{ args: string[]; finish(): Promise<string[]> }> {
  const { dir, env } = call.scope;
  const { temp, cache, hidden, readOnly } = confinement;
  const work = mkdtempSync(join(dirname(temp), "stage-"));
  const discard = (): Promise<void> => rm(work, { recursive: true, force: true }).catch(() => {});
  try {
    const { stages, direct, closed } = stage(confinement, work);
    const shared = SHARED.filter((path) => statOf(path)?.isDirectory());
    const needed = neededFrom(["/tmp", ...shared], env).filter((path) => !within(hidden, realOrSame(path)));
    const guards = [...readOnly.filter(isPlain), ...hidden];
    // At one path, the later mount wins.
    const mounts: Mount[] = [
      { at: "/tmp", kind: "write", from: temp },
      ...as("empty", shared),
      ...as("read", [...needed, ...confinement.visible.filter((path) => path === dir || !SHARED.includes(path))]),
      ...stages.flatMap((one) => as("read", one.mounted)),
      ...stages.map((one): Mount => ({ at: one.folder, kind: "write", from: one.standIn })),
      ...as("write", [cache, ...direct, ...foldersAbove(guards, direct, hidden)]),
      ...as("read", readOnly.filter(isPlain)),
      ...(await maskedIndex(hidden, work, call)),
    ];
    for (const at of [...hidden, ...hostSockets()].toSorted((a, b) => a.length - b.length)) {
      if (showsHost(mounts, at)) mounts.push({ at, kind: statOf(at)?.isDirectory() ? "empty" : "blank" });
    }
    if (mounts.length > MAX_MOUNTS) {
      const message = `The sandbox would need ${mounts.length} mounts, and takes ${MAX_MOUNTS}.`;
      throw new Refusal("sandbox_limit", `${message} Make the Read and Edit deny rules name folders, not each file.`);
    }
    await clearWays(mounts, temp);

    const blank = join(work, "blank");
    writeFileSync(blank, "", { mode: 0 });
    const ordered = mounts.toSorted((a, b) => a.at.length - b.at.length);
    const args = [
      ...ISOLATION,
      ...(confinement.network ? ["--share-net"] : []),
      ...ordered.flatMap((mount) => argumentsOf(mount, blank)),
      ...ordered.flatMap(({ at, kind }) => (kind === "empty" && hidden.includes(at) ? ["--remount-ro", at] : [])),
      ...["--setenv", "TMPDIR", "/tmp", "--chdir", dir, "--"],
    ];
    const finish = async (): Promise<string[]> => {
      const notes = await Promise.all(stages.map((one) => unstage(one, dir))).finally(discard);
      const crowded = (path: string): string =>
        `${relative(dir, path)} is in a folder so large that a command cannot create it. Use the write tool first.`;
      return [...notes.flat(), ...closed.map(crowded)];
    };
    return { args, finish };
  } catch (error) {
    await discard();
    throw error;
  }
}

function as(kind: Mount["kind"], paths: string[]): Mount[] {
  return [...new Set(paths)].map((at) => ({ at, kind }));
}

function argumentsOf({ at, kind, from = at }: Mount, blank: string): string[] {
  if (kind === "empty") return ["--tmpfs", at];
  // Another member may remove a path between the survey and the mount.
  return [kind === "write" ? "--bind-try" : "--ro-bind-try", kind === "blank" ? blank : from, at];
}

function isPlain(path: string): boolean {
  return existsSync(path) && realOrSame(path) === path;
}

/** Whether the host's own `path` would be seen through these mounts. */
function showsHost(mounts: Mount[], path: string): boolean {
  const above = mounts.filter((mount) => contains(mount.at, path));
  const nearest = above.toSorted((a, b) => a.at.length - b.at.length).at(-1);
  return !nearest || (nearest.kind !== "empty" && nearest.from === undefined);
}

/** A mount point cannot be renamed, so mounting these keeps a guarded path from being moved out of its rule's way. */
function foldersAbove(guards: string[], writable: string[], hidden: string[]): string[] {
  const folders: string[] = [];
  for (const guard of guards) {
    for (let folder = dirname(guard); within(writable, folder) && folder !== "/"; folder = dirname(folder)) {
      folders.push(folder);
    }
  }
  const closed = [...guards, ...hidden].filter((guard) => within(writable, guard));
  return folders.filter((folder) => !within(closed, folder));
}

/** Programs, the home folder and the resolver's settings, where they lie in a folder that the sandbox replaces. */
function neededFrom(replaced: string[], env: Environment): string[] {
  const programs = (env.PATH ?? "").split(delimiter).map((path) => {
    const isPrefix = basename(path) === "bin" && !replaced.includes(dirname(path));
    return isPrefix ? dirname(path) : path;
  });
  return [...programs, env.HOME ?? "", realOrSame("/etc/resolv.conf")].filter(
    (path) => isAbsolute(path) && within(replaced, path) && !replaced.includes(path),
  );
}

/** A read-only mount does not stop a connection, so each socket that the host listens on is covered. */
function hostSockets(): string[] {
  const paths = new Set(textOf("/proc/net/unix").match(/(?<= )\/.*/g));
  return [...paths].map(realOrSame).filter((path) => statOf(path)?.isSocket() && !contains("/dev", path));
}

async function maskedIndex(hidden: string[], work: string, call: Call): Promise<Mount[]> {
  const repository = repositoryOf(call.scope.dir);
  const inside = hidden.filter((path) => contains(call.scope.dir, path));
  const files = await trackedFiles(inside, call);
  if (!repository || files.length === 0) return [];
  const [at, from] = [join(repository.gitDir, "index"), join(work, "index")];
  await indexOverlooking(files, at, from, call);
  return [{ at, kind: "read", from }];
}

/** Mount points under `/tmp` are made in the member's own folder, where an earlier command may have left a link. */
async function clearWays(mounts: Mount[], temp: string): Promise<void> {
  for (const path of new Set(mounts.map((mount) => relativeTo("/tmp", mount.at)))) {
    if (path === null || !statOf(join(temp, path.split("/")[0] ?? ""))) continue;
    const real = await resolvePath(temp, path).catch(() => null);
    if (real?.relative !== path) rmSync(join(temp, path.split("/")[0] ?? ""), { recursive: true, force: true });
  }
}
