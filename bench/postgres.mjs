import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DEBIAN = "/usr/lib/postgresql";

function programs() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => right - left) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH.split(":")];
  const found = folders.find((folder) => existsSync(join(folder, "initdb")));
  if (!found) throw new Error("This row needs PostgreSQL's server programs. Install them, or name the other rows.");
  return found;
}

/** Runs `use` beside a new server with the default settings, `fsync` and `synchronous_commit` among them. */
export async function withPostgres(use) {
  const bin = programs();
  const top = mkdtempSync(join(tmpdir(), "muster-bench-pg-"));
  chmodSync(top, 0o777);
  const run = (program, ...args) => {
    // The server refuses to run as root.
    const user = process.getuid() === 0 ? ["runuser", "-u", "postgres", "--"] : [];
    const [file, ...rest] = [...user, join(bin, program), "-D", join(top, "data"), ...args];
    execFileSync(file, rest, { cwd: top, env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", LC_ALL: "C" } });
  };
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync");
  run("pg_ctl", "start", "-w", "-l", join(top, "log"), "-o", `-h 127.0.0.1 -p ${port} -k ${top}`);
  try {
    const pid = Number.parseInt(readFileSync(join(top, "data/postmaster.pid"), "utf8"), 10);
    return await use({ pid, url: `postgres://postgres@127.0.0.1:${port}/postgres` });
  } finally {
    run("pg_ctl", "stop", "-w", "-m", "immediate");
    rmSync(top, { recursive: true });
  }
}
