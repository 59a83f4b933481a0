import { mkdirSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { statOf } from "../files.js";
import { contains } from "../paths.js";
import { type Namespace, type OverlayMount, outputOf } from "./namespace.js";

/** `volatile` spares each command a flush of the whole disk. The others let the lower folders change meanwhile. */
const OPTIONS = "userxattr,volatile,index=off,xino=off";
const MARKER = ".muster-marker";

/** A writable view of folders that stay as they are. What one command writes to it ends up in `upper`. */
export interface Overlay {
  mount: OverlayMount;
  merged: string;
  upper: string;
}

/** The namespace knows one user and one group, and an overlay there cannot write in a folder of any other. */
export function isOwn(path: string): boolean {
  const stats = statOf(path);
  return Number(stats?.uid) === process.getuid?.() && Number(stats?.gid) === process.getgid?.();
}

/** Makes overlays in `work`, a folder that no command can see. */
export class Overlays {
  private static readonly probes = new Map<string, Promise<boolean>>();

  constructor(
    private readonly namespace: Namespace,
    private readonly work: string,
  ) {}

  /** Some file systems take no overlay, nor does a folder that holds another mount, or Muster's own state. */
  async canCover(folder: string): Promise<boolean> {
    if (contains(folder, this.work) || !isOwn(folder)) return false;
    const key = `${statOf(this.work)?.dev} ${folder}`;
    const probe =
      Overlays.probes.get(key) ??
      this.run(this.over([folder]).mount, ["/bin/sh", "-c", ":"]).then((output) => output !== undefined);
    Overlays.probes.set(key, probe);
    return probe;
  }

  /** The first of `lower` is on top. */
  over(lower: string[]): Overlay {
    const { folder, name, links } = this.prepare(lower);
    mkdirSync(join(folder, "upper"), { mode: Number(statOf(lower.at(-1) ?? "")?.mode ?? 0o755) & 0o777 });
    mkdirSync(join(folder, "work"));
    const options = `lowerdir=${links},upperdir=${name}/upper,workdir=${name}/work,${OPTIONS}`;
    return { mount: { options, at: `${name}/merged` }, merged: join(folder, "merged"), upper: join(folder, "upper") };
  }

  /**
   * Those folders of `upper` that the command removed and made again. Only an attribute that Node cannot read tells
   * them apart, so this puts a marker under each, and looks which ones the kernel hides.
   */
  async replacedAmong(upper: string, folders: string[]): Promise<Set<string>> {
    if (folders.length === 0) return new Set();
    const markers = mkdtempSync(join(this.work, "markers-"));
    for (const folder of folders) mkdirSync(join(markers, relative(upper, folder), MARKER), { recursive: true });
    const { name, links } = this.prepare([upper, markers]);
    const mount = { options: `lowerdir=${links},userxattr`, at: `${name}/merged` };
    const found = await this.run(mount, ["find", mount.at, "-name", MARKER, "-print0"]);
    const shown = new Set(found?.split("\0"));
    const isHidden = (folder: string): boolean => !shown.has(join(mount.at, relative(upper, folder), MARKER));
    return new Set(found === undefined ? [] : folders.filter(isHidden));
  }

  private prepare(lower: string[]): { folder: string; name: string; links: string } {
    const name = `overlay-${readdirSync(this.work).length}`;
    const folder = join(this.work, name);
    mkdirSync(join(folder, "merged"), { recursive: true });
    for (const [index, path] of lower.entries()) symlinkSync(path, join(folder, String(index)));
    return { folder, name, links: lower.map((_, index) => `${name}/${index}`).join(":") };
  }

  private run(mount: OverlayMount, command: string[]): Promise<string | undefined> {
    return outputOf(this.namespace.enter(command, { network: true, folder: this.work, overlays: [mount] }));
  }
}
