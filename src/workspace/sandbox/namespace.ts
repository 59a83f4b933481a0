import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Environment } from "../../types/json.js";
import { shellWord } from "../../types/text.js";
import { textOf } from "../files.js";
import { findSystemProgram, identify, isAlive } from "../process.js";

// Bubblewrap cannot join another sandbox's network, and mounts overlays only from version 0.11. So a member's commands
// start inside namespaces that a small process holds open, where Muster may mount and where they share a loopback.

/** Without `--cap-drop`, a command run as root could undo the mounts. */
export const ISOLATION = "--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split(
  " ",
);
const HOLDER = "--unshare-user --unshare-net --uid 0 --gid 0 --die-with-parent --dev-bind / / /bin/sh -c".split(" ");
/** It ends when Muster closes its input, or dies. */
const HOLD = "echo $$; read -r _";

/** Paths are relative to a folder of the caller's, since mount options cannot hold every character. */
export interface OverlayMount {
  options: string;
  at: string;
}

export interface Namespace {
  /** The program and arguments that mount `overlays` in `folder`, and then run `command`. */
  enter(command: string[], how: { network: boolean; folder: string; overlays: OverlayMount[] }): string[];
  /** For a sandbox in there, which would otherwise be root and have a network of its own. */
  sandboxArguments: string[];
  /** Lets the commands of other Muster processes join it, for as long as it lasts. */
  publish(): void;
  leave(): void;
}

interface Holder {
  pid: Promise<string | undefined>;
  users: number;
  isPublished?: boolean;
  end(): void;
}

const holders = new Map<string, Holder>();
const probes = new Map<string, Promise<boolean>>();

/**
 * The namespaces of the commands that run under `key` at this time, or `undefined` if the system allows none. The key
 * is a folder, beside which no command can write.
 */
export async function joinNamespace(bwrap: string, env: Environment, key: string): Promise<Namespace | undefined> {
  const [nsenter, unshare, mount] = ["nsenter", "unshare", "mount"].map((name) => findSystemProgram(name, env));
  if (!nsenter || !unshare || !mount) return undefined;
  const holder = holders.get(key) ?? publishedHolder(`${key}.namespace`) ?? startHolder(bwrap);
  holders.set(key, holder);
  holder.users++;
  const pid = await holder.pid;

  const namespace: Namespace = {
    sandboxArguments: ["--share-net", "--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())],
    enter(command, { network, folder, overlays }) {
      const joining = [nsenter, `--target=${pid}`, "--preserve-credentials", "--user", ...(network ? [] : ["--net"])];
      if (overlays.length === 0) return [...joining, ...command];
      const mounts = overlays.map(({ options, at }) => `${shellWord(mount)} -nic -t overlay -o ${options} none ${at}`);
      const script = [`cd ${shellWord(folder)}`, ...mounts, 'exec "$@"'].join(" && ");
      return [...joining, unshare, "--mount", "/bin/sh", "-c", script, "sh", ...command];
    },
    publish() {
      const id = identify(Number(pid));
      if (!id || holder.isPublished) return;
      writeFileSync(`${key}.namespace`, `${id.pid}\n${id.started}`);
      holder.isPublished = true;
    },
    leave() {
      if (--holder.users > 0) return;
      holders.delete(key);
      // It takes a moment to end, and nobody may join it meanwhile.
      if (holder.isPublished) rmSync(`${key}.namespace`, { force: true });
      holder.end();
    },
  };

  const trial = [bwrap, ...ISOLATION, ...namespace.sandboxArguments, "/bin/sh", "-c", ":"];
  if (pid && !probes.has(bwrap)) {
    const output = outputOf(namespace.enter(trial, { network: false, folder: "/", overlays: [] }));
    probes.set(
      bwrap,
      output.then((text) => text !== undefined),
    );
  }
  if (pid && (await probes.get(bwrap))) return namespace;
  namespace.leave();
  return undefined;
}

/** A member's next run may be in another process than its background command. */
function publishedHolder(file: string): Holder | undefined {
  const [pid = "", started = ""] = textOf(file).split("\n");
  return isAlive({ pid: Number(pid), started }) ? { pid: Promise.resolve(pid), users: 0, end() {} } : undefined;
}

function startHolder(bwrap: string): Holder {
  // In a group of its own, so that Ctrl-C reaches the commands through Muster alone.
  const child = spawn(bwrap, [...HOLDER, HOLD], {
    env: {},
    cwd: "/",
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  child.stdin.on("error", () => {});
  const pid = Promise.race([once(createInterface(child.stdout), "line"), once(child, "close").then(() => [])]);
  return {
    users: 0,
    pid: pid.then(
      ([line]) => line,
      () => undefined,
    ),
    end: () => child.stdin.end(),
  };
}

/** What a short program of Muster's own prints, or `undefined` if it fails. */
export function outputOf([program = "", ...args]: string[]): Promise<string | undefined> {
  return new Promise((done) => {
    execFile(program, args, { env: {}, timeout: 30_000, maxBuffer: Infinity }, (error, stdout) =>
      done(error ? undefined : stdout),
    );
  });
}

/** What lets bubblewrap make a user namespace on this system. `root` is where `/proc` is. */
export function namespaceRemedy(bwrap: string, root = "/"): string {
  const setting = (name: string): string => textOf(join(root, "proc/sys", name.replace(".", "/"))).trim();
  if ([".dockerenv", "run/.containerenv"].some((name) => existsSync(join(root, name)))) {
    const flags = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`).join(" ");
    return `This container forbids user namespaces. Start it with ${flags}, or set \`sandbox: off\` if the container is sandbox enough.`;
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    const profile = `abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
    const install = `echo ${shellWord(profile)} | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
    return `AppArmor restricts user namespaces here, as Ubuntu does from 24.04. Allow them for bubblewrap alone: ${install}`;
  }
  const closed = Object.entries({ "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 }).find(
    ([name]) => setting(name) === "0",
  );
  return closed
    ? `User namespaces are turned off. Turn them on: sudo sysctl -w ${closed.join("=")}`
    : "Allow it unprivileged user namespaces.";
}
