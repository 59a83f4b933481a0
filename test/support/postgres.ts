import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll } from "vitest";
import { available } from "./needs.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => Number(right) - Number(left)) : [];
const bin = [...versions.map((version) => join(DEBIAN, version, "bin")), "/usr/bin", "/opt/homebrew/bin"].find(
  (folder) => existsSync(join(folder, "initdb")),
);

export const hasPostgres = available("PostgreSQL", bin !== undefined);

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
