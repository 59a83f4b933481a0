import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { statOf, textOf } from "../files.js";
import { contains, realOrSame, relativeTo, resolvePath, within } from "../paths.js";
import { identify } from "../process.js";
import { openCaches } from "./caches.js";
import { type Author, discard, entriesOf, keepOutput, writtenIn } from "./carry.js";
import {
  type Aftermath,
  type Call,
  type Confinement,
  type Grants,
  type Launch,
  trackedFiles,
  writeMaskedIndex,
} from "./confinement.js";
import { ISOLATION, joinNamespace } from "./namespace.js";
import { isOwn, type Overlay, Overlays } from "./overlay.js";
import { outputAbove, stage, unstage } from "./stages.js";
import { repositoryOf } from "./survey.js";

/** Where the host keeps sockets and other people's files. */
const SHARED = ["/run", "/var/run", "/var/tmp"];
/** Bubblewrap takes 9,000 arguments. */
const MAX_MOUNTS = 2500;

interface Mount {
  at: string;
  /** `empty` hides a folder, and `blank` a file. */
  kind: "read" | "write" | "overlay" | "empty" | "blank";
  from?: string;
}

/** How a command sees the workspace, beyond reading it. */
interface View {
  /** Private folders that take what it writes outside `direct`. */
  mounts: Mount[];
  overlay?: Overlay;
  direct: string[];
  finish(): Promise<Aftermath>;
}

export async function bubblewrap(
  bwrap: string,
  confinement: Confinement,
  call: Call & Grants & { command: string },
): Promise<Launch> {
  const { scope, command } = call;
  const { dir, env } = scope;
  const { temp, hidden, network } = confinement;
  // Not in the member's own folder: an overlay there would show what the sandbox hides.
  const work = workFolderIn(dirname(realOrSame(scope.scratch)));
  const namespace = await joinNamespace(bwrap, env, scope.scratch);
  const release = (): void => {
    namespace?.leave();
    discard(work);
  };
  try {
    const overlays = namespace && new Overlays(namespace, work);
    const caches = await openCaches(scope, confinement, command, overlays);
    const author: Author = { dir, startedAt: Date.now(), rejects: join(realOrSame(scope.scratch), "not-kept") };
    const view = call.isBackground ? liveView(confinement) : await viewOf(confinement, author, work, overlays);
    if (call.isBackground) namespace?.publish();
    const shared = SHARED.filter((path) => statOf(path)?.isDirectory());
    const needed = neededFrom(["/tmp", ...shared], env).filter((path) => !within([dir, ...hidden], realOrSame(path)));
    const readOnly = confinement.readOnly.filter(isPlain);
    // Whatever lies under an overlay is seen through that.
    const top = view.overlay && confinement.output?.top;
    const isCovered = (path: string): boolean =>
      top !== undefined && contains(top, path) && !hidden.some((each) => contains(top, each) && contains(each, path));
    const visible = confinement.visible.filter((path) => path === dir || !SHARED.includes(path));
    // At one path, the later mount wins.
    const mounts: Mount[] = [
      { at: "/tmp", kind: "write", from: temp },
      ...as("empty", shared),
      ...as(
        "read",
        [...needed, ...visible, ...caches.readable].filter((path) => !isCovered(path)),
      ),
      ...caches.covered.map(({ at, merged }): Mount => ({ at, kind: "overlay", from: merged })),
      ...view.mounts,
      ...as("write", [
        ...caches.writable,
        ...view.direct,
        ...foldersAbove([...readOnly, ...hidden], view.direct, hidden),
      ]),
      ...as("read", readOnly),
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
    const sandbox = [
      bwrap,
      ...ISOLATION,
      ...(namespace?.sandboxArguments ?? (network ? ["--share-net"] : [])),
      ...ordered.flatMap((mount) => argumentsOf(mount, blank)),
      ...ordered.flatMap(({ at, kind }) => (kind === "empty" && hidden.includes(at) ? ["--remount-ro", at] : [])),
      ...["--setenv", "TMPDIR", "/tmp", "--chdir", dir, "--"],
    ];
    const covering = [...caches.covered, ...(view.overlay ? [view.overlay] : [])].map(({ mount }) => mount);
    return {
      prefix: namespace?.enter(sandbox, { network, folder: work, overlays: covering }) ?? sandbox,
      // A root is another file system than the overlay around it, where git would stop looking for the repository.
      variables: { ...caches.variables, ...(confinement.output && { GIT_DISCOVERY_ACROSS_FILESYSTEM: "1" }) },
      reach: network ? "network" : namespace ? "member" : "none",
      finish: () => caches.finish().then(view.finish).finally(release),
    };
  } catch (error) {
    release();
    throw error;
  }
}

/** Makes a command's private folder, and removes those that a killed process left. */
function workFolderIn(parent: string): string {
  for (const { name } of entriesOf(parent)) {
    const pid = /^command-(\d+)-/.exec(name)?.[1];
    if (pid && !identify(Number(pid))) discard(join(parent, name));
  }
  return mkdtempSync(join(parent, `command-${process.pid}-`));
}

/** An overlay or a mounted file would go on showing what an edit has replaced, so only whole folders are opened. */
function liveView({ writable }: Confinement): View {
  const direct = writable.filter((path) => statOf(path)?.isDirectory());
  return { mounts: [], direct, finish: async () => ({ notes: [] }) };
}

async function viewOf(
  { writable, output }: Confinement,
  author: Author,
  work: string,
  overlays?: Overlays,
): Promise<View> {
  if (!output) return { mounts: [], direct: writable, finish: async () => ({ notes: [] }) };
  const { top } = output;
  if (overlays && (await overlays.canCover(top))) {
    const overlay = overlays.over([top]);
    const replaced = (folders: string[]): Promise<Set<string>> => overlays.replacedAmong(overlay.upper, folders);
    return {
      overlay,
      mounts: [{ at: top, kind: "overlay", from: overlay.merged }],
      // A mount cannot be removed, and builds begin by removing their output.
      direct: writable.filter((path) => statOf(path)?.isDirectory() && !(output.folders.includes(path) && isOwn(path))),
      finish: () => keepOutput(writtenIn({ from: overlay.upper, to: top }), output, author, replaced),
    };
  }

  const { stages, direct, closed } = stage([...writable, ...(await outputAbove(author.dir, output))], output, work);
  const crowded = (path: string): string =>
    `${relative(author.dir, path)} is in a folder so large that a command cannot create it. Use the write tool first.`;
  return {
    mounts: [
      ...stages.flatMap((one) => as("read", one.mounted)),
      ...stages.map((one): Mount => ({ at: one.folder, kind: "write", from: one.standIn })),
    ],
    direct,
    async finish() {
      const written = (await Promise.all(stages.map(unstage))).flat();
      const aftermath = await keepOutput(written, output, author);
      return { ...aftermath, notes: [...aftermath.notes, ...closed.map(crowded)] };
    },
  };
}

function as(kind: Mount["kind"], paths: string[]): Mount[] {
  return [...new Set(paths)].map((at) => ({ at, kind }));
}

function argumentsOf({ at, kind, from = at }: Mount, blank: string): string[] {
  if (kind === "empty") return ["--tmpfs", at];
  // Another member may remove a path between the survey and the mount.
  return [kind === "write" || kind === "overlay" ? "--bind-try" : "--ro-bind-try", kind === "blank" ? blank : from, at];
}

function isPlain(path: string): boolean {
  return existsSync(path) && realOrSame(path) === path;
}

/** Whether the host's own `path` would be seen through these mounts. */
function showsHost(mounts: Mount[], path: string): boolean {
  const above = mounts.filter((mount) => contains(mount.at, path));
  const nearest = above.toSorted((a, b) => a.at.length - b.at.length).at(-1);
  return !nearest || nearest.kind === "overlay" || (nearest.kind !== "empty" && nearest.from === undefined);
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
