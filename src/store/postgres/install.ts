import pg from "pg";
import { messageOf, Refusal } from "../../types/refusal.js";
import { unavailable } from "../health.js";
import { installQueue } from "./hints.js";
import { ask, connectionTo } from "./pool.js";
import { CREATE_RECEIPTS, FORGET_RECEIPTS } from "./receipts.js";
import { NOT_A_SESSION, troubleOf } from "./trouble.js";

/** Checks that the database can be used, and gives it what a transaction needs before any migration. */
export async function install(url: string): Promise<void> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw unreadable();
  const client = clientFor(url).on("error", () => {});
  try {
    await client.connect();
    await requireOwnSession(client, url);
    if (await isInstalled(client)) await client.query(FORGET_RECEIPTS);
    else await installOnce(client, url);
  } catch (error) {
    throw unavailable(troubleOf(client, error));
  } finally {
    await client.end();
  }
}

function clientFor(url: string): pg.Client {
  try {
    return new pg.Client(connectionTo(url));
  } catch (error) {
    throw (error as { code?: string }).code === "ENOENT" ? unreadable(` (${messageOf(error)})`) : unreadable();
  }
}

/** Never quotes the URL, which may hold a password. */
function unreadable(detail = ""): Refusal {
  return new Refusal(
    "store_unavailable",
    `The \`database\` setting or MUSTER_DATABASE_URL is not a usable PostgreSQL URL${detail}. Write it as postgres://user:password@host:5432/name, with special characters percent-encoded.`,
  );
}

async function sessionOf(client: pg.Client): Promise<number | undefined> {
  return (await ask<{ pid: number }>(client, "select pg_backend_pid() as pid"))[0]?.pid;
}

/** In transaction mode a pooler loses `LISTEN`, settings and prepared statements, and does not say so. */
async function requireOwnSession(client: pg.Client, url: string): Promise<void> {
  const own = await sessionOf(client);
  // The server greets a client with its session's id. A pooler makes one up.
  if (own === (client as { processID?: number }).processID) return;
  const other = clientFor(url).on("error", () => {});
  try {
    await other.connect();
    // A pooler hands out either the session that was used last, or each in turn.
    const isShared =
      (await sessionOf(other)) === own || (await sessionOf(client)) !== own || (await sessionOf(client)) !== own;
    if (isShared) throw new Error(NOT_A_SESSION);
  } finally {
    await other.end();
  }
}

async function isInstalled(client: pg.Client): Promise<boolean> {
  const found = "select 1 from pg_tables where tablename = 'commit_receipts' and schemaname = current_schema()";
  return (await client.query(found)).rowCount === 1;
}

async function installOnce(client: pg.Client, url: string): Promise<void> {
  await client.query("begin isolation level read committed");
  await client.query("select pg_advisory_xact_lock(hashtextextended('install', 0))");
  if (!(await isInstalled(client))) {
    await installQueue(url);
    await client.query(CREATE_RECEIPTS);
  }
  await client.query("commit");
}
