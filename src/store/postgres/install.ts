import pg from "pg";
import { messageOf, Refusal } from "../../types/refusal.js";
import { installQueue } from "./hints.js";
import { connectionTo } from "./pool.js";
import { CREATE_RECEIPTS, FORGET_RECEIPTS } from "./receipts.js";

/** Checks that the database can be used, and gives it what a transaction needs before any migration. */
export async function install(url: string): Promise<void> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw unreadable();
  const client = clientFor(url).on("error", () => {});
  try {
    await client.connect();
    if (await isInstalled(client)) await client.query(FORGET_RECEIPTS);
    else await installOnce(client, url);
  } catch (error) {
    // Trying each address of a host fails with a list, and no message.
    const why = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new Refusal(
      "store_unavailable",
      `Cannot use the PostgreSQL database "${client.database}" at ${client.host}:${client.port}: ${why}. Check that the server is running, and the \`database\` setting or MUSTER_DATABASE_URL.`,
    );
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
