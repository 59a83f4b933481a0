import { createHash } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { dumpPostgres, sqlOn } from "../../support/postgres.js";
import { dumpOf } from "../stored/dump.js";

/** Stands in a fixture for the folder that held the projects and the home. */
const TOP = "/stored";
/** The folders under it in which jobs ran. */
const DIRS = ["project", "project/docs", "plain", "budget", "approval", "crash"];
/** The database is dumped, the settings name a port, and git's sample hooks are most of a small repository. */
const LEFT_OUT = /^(home\b|state\/(muster\.db|config\.yaml))|\.sample$/;
const YEAR_MS = 365 * 86_400_000;

interface Place {
  top: string;
  home: string;
  /** A PostgreSQL URL, unless the store is SQLite. */
  database?: string;
}

/** What the release itself said of its data, and the secrets that it gave out. */
export interface Reports {
  at: number;
  jobs: Record<
    string,
    { dir: string; status: { id: string }; events: object[]; diff: { paths: string[]; patch: string } }
  >;
  replies: { as: string; path: string; reply: object }[];
  tokens: Record<string, string>;
  webhook: { path: string; secret: string };
}

/** Muster names a project's folders after a digest of its path, so those move too. */
function relocate(text: string, from: string, to: string) {
  const digest = (path: string) => createHash("sha256").update(path).digest("hex");
  let moved = text.replaceAll(from, to);
  for (const dir of DIRS) {
    const [was, is] = [digest(join(from, dir)), digest(join(to, dir))];
    moved = moved.replaceAll(was, is).replaceAll(was.slice(0, 16), is.slice(0, 16));
  }
  return moved;
}

const fileOf = (version: string, { database }: Place, kind: string) =>
  new URL(`${version}/${database ? "postgres" : "sqlite"}.${kind}`, import.meta.url);

export const dump = async ({ home, database }: Place) =>
  database ? dumpPostgres(database) : dumpOf(join(home, "muster.db"));

function entryOf(top: string, path: string) {
  const stat = lstatSync(join(top, path));
  if (stat.isDirectory()) return readdirSync(join(top, path)).length === 0 ? [{ path }] : [];
  const bytes = readFileSync(join(top, path));
  const isText = !bytes.includes(0) && Buffer.from(bytes.toString()).equals(bytes);
  return [{ path, mode: stat.mode & 0o777, ...(isText ? { text: `${bytes}` } : { base64: bytes.toString("base64") }) }];
}

/** Stores the database, the files and the reports. It refuses to replace a fixture. */
export async function save(version: string, place: Place, reports: Reports) {
  const { top } = place;
  const paths = readdirSync(top, { recursive: true, encoding: "utf8" }).filter((path) => !LEFT_OUT.test(path));
  const lines = (values: object[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
  const parts = {
    sql: await dump(place),
    "files.jsonl": lines(paths.sort().flatMap((path) => entryOf(top, path))),
    "reports.jsonl": lines([reports]),
  };
  mkdirSync(new URL(version, import.meta.url), { recursive: true });
  for (const [kind, text] of Object.entries(parts)) {
    const neutral = relocate(text, top, TOP)
      .replaceAll(/"(host|space)":"[^"]*"/g, '"$1":"recorder"')
      .replaceAll(/"pid":\d+,"started":"[^"]*"/g, '"pid":1,"started":""');
    writeFileSync(fileOf(version, place, kind), neutral, { flag: "wx" });
  }
}

/** Lays a fixture out in `place`, as if it had been stored an hour ago. */
export async function restore(version: string, place: Place): Promise<Reports> {
  const read = (kind: string) => relocate(readFileSync(fileOf(version, place, kind), "utf8"), TOP, place.top);
  const { at } = JSON.parse(read("reports.jsonl"));
  const shift = Date.now() - 3_600_000 - at;
  const timely = (text: string) =>
    text.replace(/(?<![\w.-])\d{13}\b/g, (time) => (Math.abs(+time - at) < 2 * YEAR_MS ? `${+time + shift}` : time));

  for (const line of read("files.jsonl").trim().split("\n")) {
    const { path, mode, text, base64 } = JSON.parse(line);
    const target = join(place.top, path);
    mkdirSync(mode ? join(target, "..") : target, { recursive: true });
    if (!mode) continue;
    writeFileSync(target, text ?? Buffer.from(base64, "base64"));
    chmodSync(target, mode);
  }
  const sql = timely(read("sql"));
  if (place.database) await sqlOn(place.database, sql);
  else new Database(join(place.home, "muster.db")).exec(`pragma journal_mode = wal; ${sql}`).close();
  return JSON.parse(timely(read("reports.jsonl")));
}
