import { execFile, spawn } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import { available } from "./needs.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => Number(right) - Number(left)) : [];
const bin = [...versions.map((version) => join(DEBIAN, version, "bin")), "/usr/bin", "/opt/homebrew/bin"].find(
  (folder) => existsSync(join(folder, "initdb")),
);

export const hasPostgres = available("PostgreSQL", bin !== undefined);

const bouncer = ["/usr/sbin/pgbouncer", "/usr/bin/pgbouncer", "/opt/homebrew/bin/pgbouncer"].find(existsSync);

export const hasPgBouncer = () => hasPostgres && available("PgBouncer", bouncer !== undefined);

/** A real PgBouncer in front of a database, until the test ends. Gives the URL that goes through it. */
export async function startPgBouncer(database: string, settings: Record<string, string | number>) {
  const url = new URL(database);
  const top = mkdtempSync(join(tmpdir(), "muster-bouncer-"));
  chmodSync(top, 0o755);
  const port = await freePort();
  const all = {
    ...{ listen_addr: "127.0.0.1", listen_port: port, unix_socket_dir: "", auth_type: "any", server_login_retry: 1 },
    // It refuses to run as root.
    ...(process.getuid?.() === 0 && { user: "postgres" }),
    ...settings,
  };
  const ini = [
    ...["[databases]", `${url.pathname.slice(1)} = host=127.0.0.1 port=${url.port} user=postgres`, "[pgbouncer]"],
    ...Object.entries(all).map(([key, value]) => `${key} = ${value}`),
  ];
  writeFileSync(join(top, "pgbouncer.ini"), `${ini.join("\n")}\n`);
  const child = spawn(bouncer ?? "", [join(top, "pgbouncer.ini")], { env: {}, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(top, { recursive: true, force: true });
  });
  await vi.waitUntil(() => log.includes("process up"), 30_000).catch(() => Promise.reject(new Error(log)));
  url.port = String(port);
  return { url: url.href, child };
}

async function freePort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function sqlOn(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    // Several statements give a result each.
    return [await client.query(text, values)].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

/** A database as plain statements that make it again, from one moment of it. */
export async function dumpPostgres(url: string) {
  const flags = ["--inserts", "--no-owner", "--no-privileges", url];
  const { stdout } = await promisify(execFile)(join(bin ?? "", "pg_dump"), flags, { env: {}, maxBuffer: 2 ** 26 });
  return stdout.replace(/^(\\(un)?restrict .*|-- (Name:|Data for|Dumped|PostgreSQL) .*|--)\n+/gm, "");
}

/** A real server for the tests of the enclosing file or `describe`. Skip them unless `hasPostgres`. */
export function usePostgres() {
  let [top, port, databases] = ["", 0, 0];
  const urlOf = (name: string) => `postgres://postgres@127.0.0.1:${port}/${name}`;

  async function run(program: string, ...args: string[]) {
    const command = [join(bin ?? "", program), "-D", join(top, "data"), ...args];
    // The server refuses to run as root.
    const [file = "", ...rest] = process.getuid?.() === 0 ? ["runuser", "-u", "postgres", "--", ...command] : command;
    await promisify(execFile)(file, rest, { cwd: top, env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", LC_ALL: "C" } });
  }
  // These tests kill the server, never the machine, so nothing needs to reach the disk.
  const start = () =>
    run("pg_ctl", "start", "-w", "-l", join(top, "log"), "-o", `-h 127.0.0.1 -p ${port} -k ${top} -c fsync=off`);
  const crash = () => run("pg_ctl", "stop", "-w", "-m", "immediate");

  beforeAll(async () => {
    top = mkdtempSync(join(tmpdir(), "muster-pg-"));
    chmodSync(top, 0o777);
    await run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync");
    port = await freePort();
    await start();
  });
  afterAll(async () => {
    if (existsSync(join(top, "data/postmaster.pid"))) await crash();
    rmSync(top, { recursive: true, force: true });
  });

  return {
    start,
    crash,
    /** The URL of a new, empty database. */
    async freshDatabase() {
      const name = `test_${++databases}`;
      await sqlOn(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
  };
}
