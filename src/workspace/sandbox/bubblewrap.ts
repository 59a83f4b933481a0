import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { cp, mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import type { Environment } from "../../types/json.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { draftNameOf, statOf, textOf } from "../files.js";
import { contains, realOrSame, relativeTo, resolvePath, within } from "../paths.js";
import { type Call, type Confinement, trackedFiles, writeMaskedIndex } from "./confinement.js";
import { repositoryOf } from "./survey.js";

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
    await clearMountPoints(mounts, temp);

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
  await writeMaskedIndex(files, at, from, call);
  return [{ at, kind: "read", from }];
}

/** Mount points under `/tmp` are made in the member's own folder, where an earlier command may have left a link. */
async function clearMountPoints(mounts: Mount[], temp: string): Promise<void> {
  for (const path of new Set(mounts.map((mount) => relativeTo("/tmp", mount.at)))) {
    if (path === null || !statOf(join(temp, path.split("/")[0] ?? ""))) continue;
    const real = await resolvePath(temp, path).catch(() => null);
    if (real?.relative !== path) rmSync(join(temp, path.split("/")[0] ?? ""), { recursive: true, force: true });
  }
}

/** Each entry of a staged folder costs a mount, and bubblewrap's start grows with the square of their number. */
const MAX_ENTRIES = 400;

/**
 * A mount cannot open one name in a read-only folder: the name may not exist yet, and a mounted file cannot be replaced
 * by a rename. So the command sees a private stand-in for that folder, with the folder's other entries mounted in it
 * read-only, and what it did to the open names is carried over afterwards.
 */
interface Stage {
  folder: string;
  standIn: string;
  /** The open paths under `folder`, each with the stamp of its copy, or `undefined` if it did not exist. */
  targets: Map<string, string | undefined>;
  /** The other entries. `mounted` leaves out the links, which are copied. */
  others: Set<string>;
  mounted: string[];
}

/** Sorts writable paths into stages, those to mount as they are, and those that cannot be opened. */
function stage(
  { writable, throwaway }: Confinement,
  work: string,
): { stages: Stage[]; direct: string[]; closed: string[] } {
  const result = { stages: [] as Stage[], direct: [] as string[], closed: [] as string[] };
  const byFolder = new Map<string, string[]>(throwaway.map((folder) => [folder, []]));
  for (const path of writable) {
    let folder = path;
    while (!statOf(folder)?.isDirectory()) folder = dirname(folder);
    if (folder === path) result.direct.push(path);
    else byFolder.set(folder, [...(byFolder.get(folder) ?? []), path]);
  }

  for (const [folder, paths] of byFolder) {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.length > MAX_ENTRIES) {
      for (const path of paths) (statOf(path) ? result.direct : result.closed).push(path);
      continue;
    }
    const standIn = join(work, String(result.stages.length));
    const one: Stage = { folder, standIn, targets: new Map(), others: new Set(), mounted: [] };
    mkdirSync(standIn);
    for (const entry of entries) {
      const [real, copy] = [join(folder, entry.name), join(standIn, entry.name)];
      if (entry.isFile() && paths.includes(real)) {
        cpSync(real, copy, { preserveTimestamps: true });
        continue;
      }
      one.others.add(real);
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(real), copy);
      else if (entry.isFile() || entry.isDirectory()) one.mounted.push(real);
    }
    for (const path of paths) one.targets.set(path, stampOf(join(standIn, relative(folder, path))));
    result.stages.push(one);
  }
  return result;
}

/** Carries the open names over into the workspace. Resolves to notes on whatever else the command left. */
async function unstage({ folder, standIn, targets, others }: Stage, dir: string): Promise<string[]> {
  const notes: string[] = [];
  const discarded: string[] = [];

  async function carry(copy: string, real: string): Promise<void> {
    const leadsToTarget = [...targets.keys()].some((target) => contains(real, target));
    const isPlain = leadsToTarget && (await resolvePath("/", real)).absolute === real;
    if (isPlain && targets.has(real)) {
      if (stampOf(copy) !== targets.get(real)) await move(copy, real);
    } else if (isPlain && statOf(copy)?.isDirectory()) {
      await mkdir(real, { recursive: true });
      for (const name of await readdir(copy)) await carry(join(copy, name), join(real, name));
    } else discarded.push(relative(dir, real));
  }

  const left = await readdir(standIn);
  for (const [real, stamp] of targets) {
    if (stamp && !left.includes(relative(folder, real))) await rm(real, { force: true });
  }
  for (const name of left) {
    const real = join(folder, name);
    if (others.has(real)) continue;
    await carry(join(standIn, name), real).catch((error) => {
      notes.push(`${relative(dir, real)} could not be saved: ${messageOf(error)}`);
    });
  }
  if (discarded.length > 0) notes.push(`Discarded, because they are outside your roots: ${discarded.join(", ")}.`);
  return notes;
}

async function move(from: string, to: string): Promise<void> {
  if (statOf(from)?.isDirectory() && statOf(to)?.isFile()) await rm(to);
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  // The state folder may be on another disk.
  await rename(from, to).catch(async () => {
    if (statOf(from)?.isDirectory()) return cp(from, to, options);
    const draft = join(dirname(to), draftNameOf(to));
    try {
      await cp(from, draft, options);
      await rename(draft, to);
    } finally {
      await rm(draft, { force: true });
    }
  });
}

function stampOf(path: string): string | undefined {
  const stat = statOf(path);
  return stat && `${stat.ino} ${stat.size} ${stat.mode} ${stat.mtimeNs} ${stat.ctimeNs}`;
}
