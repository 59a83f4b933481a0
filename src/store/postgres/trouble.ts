import { messageOf } from "../../types/refusal.js";
import type { Trouble } from "../health.js";

export const NOT_A_SESSION = "a pooler in front of it shares one session among its clients";

const POOL =
  "If a pooler stands in front of it, check that it reaches the server, and that its pool (PgBouncer's `pool_size`) has 20 connections for each Muster process.";

/** By an error's code and message. PgBouncer gives every refusal the same code, so its words have to tell. */
const REMEDIES: [sign: RegExp, remedy: string][] = [
  [
    new RegExp(`${NOT_A_SESSION}|^(26000|42P05) `),
    "Muster needs a session of its own: set `pool_mode = session` for this database in the pooler, or connect to PostgreSQL directly.",
  ],
  [
    /unsupported startup parameter/i,
    "Take that parameter out of the database's URL, or list it under the pooler's `ignore_startup_parameters`.",
  ],
  [
    /does not support SSL/,
    "The URL asks for TLS, and the server has none. Turn TLS on there, or on a network that you trust, put `sslmode=disable` in the URL.",
  ],
  [
    /(SSL|TLS)( connection is)? required|no encryption|SSL off/,
    "The server may take only TLS: add `?sslmode=verify-full` to the URL. If it has no TLS, allow this host in its pg_hba.conf.",
  ],
  [/^ERR_TLS_CERT_ALTNAME_INVALID/, "Use the host name that the server's certificate was made for."],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "Renew the server's certificate, or set this machine's clock."],
  [
    /^\w*(SELF_SIGNED|UNABLE_TO_(GET|VERIFY))/,
    "Name the authority that signed the server's certificate: add `sslrootcert=/path/to/ca.pem` to the URL.",
  ],
  [
    /^(ERR_SSL|EPROTO)|SSL connection|certificate/,
    "Check that the port is PostgreSQL's, and that the URL's `sslmode`, `sslcert` and `sslkey` are what the server asks for.",
  ],
  [
    /^53300|no more connections allowed/,
    "Raise the server's `max_connections`, or the pooler's `max_client_conn`. Each Muster process needs up to 20.",
  ],
  [/^25006/, "The server is a standby, or is read-only. Give the URL of the primary."],
  [
    /^28|password|authentication|no such user/i,
    "Check the user and the password in the `database` setting or MUSTER_DATABASE_URL, and that the server or its pooler lets them in.",
  ],
  [
    /^3D000|no such database|bouncer config error/,
    "Create the database, or correct its name in the `database` setting or MUSTER_DATABASE_URL. A pooler must list it too.",
  ],
  [/^42501/, "Let the user create tables and schemas in the database."],
  [/timeout|^ETIMEDOUT|^08P01/i, `Check that the server is running, and the network to it. ${POOL}`],
];

const OTHERWISE = "Check that the server is running, and the `database` setting or MUSTER_DATABASE_URL.";

export function troubleOf(at: { database?: string; host: string; port: number }, error: unknown): Trouble {
  // Trying each address of a host fails with a list, and no message.
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  const why = messageOf(cause);
  const sign = `${(cause as { code?: string }).code ?? ""} ${why}`;
  const shown = /^(timeout expired|Query read timeout)$/.test(why) ? "it gives no answer" : why.replace(/\.$/, "");
  return {
    what: `Cannot use the PostgreSQL database "${at.database}" at ${at.host}:${at.port}: ${shown}.`,
    remedy: REMEDIES.find(([pattern]) => pattern.test(sign))?.[1] ?? OTHERWISE,
  };
}
