import { mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { statOf, textOf } from "../files.js";
import { REBUILT_NAMES } from "../ignored.js";
import { realOrSame } from "../paths.js";
import { openCaches } from "./caches.js";
import type { Call, Confinement, Launch, Output } from "./confinement.js";

/** Users and groups, logs, notifications, preferences, the temporary folder's name, and the clock's power source. */
const SERVICES = `system.opendirectoryd.libinfo system.opendirectoryd.membership system.logger logd
  system.notification_center cfprefsd.daemon cfprefsd.agent bsd.dirhelper PowerManagement.control FSEvents`;
const NETWORK_SERVICES = `SystemConfiguration.configd SystemConfiguration.DNSConfiguration trustd.agent ocspd networkd
  SecurityServer`;

const lookup = (services: string): string =>
  `(allow mach-lookup (global-name ${services.replace(/\S+/g, '"com.apple.$&"').replace(/\s+/g, " ")}))`;

/** Seatbelt has no network of its own to give, so the loopback is the host's. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read* user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
${lookup(SERVICES)}
(allow file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
${lookup(NETWORK_SERVICES)}`;

const OUTPUT_ENDINGS = [".o", ".a", ".so", ".dylib", ".class", ".pyc", ".tsbuildinfo", ".egg-info", ".log"];

export async function seatbelt(
  program: string,
  confinement: Confinement,
  { scope, command }: Call & { command: string },
): Promise<Launch> {
  const { variables, writable } = await openCaches(scope, confinement, command);
  const temp = shortTemp(join(dirname(confinement.temp), "short-temp"));
  const profile = seatbeltProfile({ ...confinement, temp, writable: [...confinement.writable, ...writable] });
  return {
    prefix: [program, "-p", profile],
    variables: { ...variables, TMPDIR: temp },
    reach: "machine",
    finish: async () => ({ notes: [] }),
  };
}

/** A socket's path has room for 104 bytes, and the member's own folder nearly uses them up. */
function shortTemp(record: string): string {
  const stats = statOf(textOf(record));
  if (!stats?.isDirectory() || Number(stats.uid) !== process.getuid?.()) {
    writeFileSync(record, mkdtempSync(join(realOrSame("/tmp"), "muster-")));
  }
  return textOf(record);
}

/** The profile for macOS's `sandbox-exec`, in which the last rule that matches wins. It has not been run on a Mac. */
export function seatbeltProfile({ visible, writable, readOnly, hidden, output, temp, network }: Confinement): string {
  const rules = (action: string, paths: string[]): { path: string; rule: string }[] =>
    paths.map((path) => ({ path, rule: `(${action} (subpath ${quoted(path)}))` }));
  const layers = [
    ...rules("allow file-read-data", visible),
    ...rules("allow file-write*", [...writable, temp]),
    ...(output ? outputPatterns(output) : []).map((pattern) => ({
      path: output?.top ?? "",
      rule: `(allow file-write* (regex ${quoted(pattern)}))`,
    })),
    ...rules("deny file-write*", readOnly),
    // Metadata stays readable: programs look at every folder above a worktree that lies in Muster's state.
    ...rules("deny file-read-data file-write*", hidden),
  ];
  const ordered = layers.toSorted((a, b) => a.path.length - b.path.length).map((layer) => layer.rule);
  const ownSockets = `(allow network-bind network-outbound (subpath ${quoted(temp)}))`;
  return [BASE, ...ordered, ownSockets, ...(network ? [NETWORK] : [])].join("\n");
}

/** A profile with every kind of rule, to see whether this system takes them. */
export function trialProfile(): string {
  const [top, temp] = ["/private/tmp/muster-trial", "/private/tmp/muster-trial/tmp"];
  const output: Output = {
    top,
    folders: [],
    kindOf: () => "ignored",
    isSource: () => false,
    sourceAmong: async () => [],
  };
  return seatbeltProfile({ visible: [top], writable: [], readOnly: [top], hidden: [top], output, temp, network: true });
}

/** Nothing can be discarded afterwards here, so only the usual names of output are opened, where git ignores them. */
function outputPatterns({ top, kindOf }: Output): string[] {
  const literal = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const names = [
    ...[...REBUILT_NAMES].map((name) => ({ sample: name, pattern: literal(name) })),
    ...OUTPUT_ENDINGS.map((ending) => ({ sample: `any${ending}`, pattern: `[^/]*${literal(ending)}` })),
  ];
  return names.flatMap(({ sample, pattern }) => {
    if (!kindOf(join(top, sample), true)) return [];
    return `^${literal(top)}/${kindOf(join(top, "any", sample), true) ? "(.*/)?" : ""}${pattern}(/|$)`;
  });
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
