import type { Confinement } from "./confinement.js";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"))
(allow file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd"))`;

const NETWORK = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.trustd.agent" "com.apple.networkd"))`;

/** The profile for macOS's `sandbox-exec`, in which the last rule that matches wins. It has not been run on a Mac. */
export function seatbeltProfile({ visible, writable, readOnly, hidden, temp, cache, network }: Confinement): string {
  const rules = (action: string, paths: string[]): { path: string; rule: string }[] =>
    paths.map((path) => ({ path, rule: `(${action} (subpath ${quoted(path)}))` }));
  const layers = [
    ...rules("allow file-read-data", visible),
    ...rules("allow file-write*", [...writable, temp, cache]),
    ...rules("deny file-write*", readOnly),
    // Metadata stays readable: programs look at every folder above a worktree that lies in Muster's state.
    ...rules("deny file-read-data file-write*", hidden),
  ];
  const ordered = layers.toSorted((a, b) => a.path.length - b.path.length).map((layer) => layer.rule);
  const ownSockets = `(allow network-bind network-outbound (subpath ${quoted(temp)}))`;
  return [BASE, ...ordered, ownSockets, ...(network ? [NETWORK] : [])].join("\n");
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
