import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, vi } from "vitest";
import { available } from "../needs.js";
import { PEOPLE, type Person } from "./driver.js";
import { freePort } from "./loopback.js";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "gitea"));
const program = (process.env.GITEA ? [process.env.GITEA] : onPath).find((path) => existsSync(path));

export const hasGitea = available("Gitea", program !== undefined);
const PASSWORD = "only-for-tests";
/** Far below what Muster asks for, so that short lists have several pages. */
export const GITEA_PAGE = 5;
const NOBODY = 65534;

const cleanUps: (() => unknown)[] = [];
let started: ReturnType<typeof launch> | undefined;

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

/** The test file's one server, which starts when it is first wanted. */
export function giteaServer() {
  started ??= launch(program ?? "gitea");
  return started;
}

async function launch(gitea: string) {
  const top = mkdtempSync(join(tmpdir(), "muster-gitea-"));
  cleanUps.push(() => rmSync(top, { recursive: true, force: true, maxRetries: 5 }));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const sections = {
    server: {
      HTTP_ADDR: "127.0.0.1",
      HTTP_PORT: port,
      ROOT_URL: `${url}/`,
      DISABLE_SSH: true,
      OFFLINE_MODE: true,
      LFS_START_SERVER: true,
    },
    database: { DB_TYPE: "sqlite3", SQLITE_JOURNAL_MODE: "WAL", SQLITE_TIMEOUT: 30_000 },
    security: { INSTALL_LOCK: true },
    api: { MAX_RESPONSE_ITEMS: GITEA_PAGE },
    cron: { ENABLED: false },
    "cron.update_checker": { ENABLED: false },
    log: { LEVEL: "Error" },
  };
  const ini = Object.entries(sections).flatMap(([name, values]) => [
    `[${name}]`,
    ...Object.entries(values).map((pair) => pair.join(" = ")),
  ]);
  const file = join(top, "app.ini");
  writeFileSync(file, `${ini.join("\n")}\n`);
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [top, file]) chownSync(path, NOBODY, NOBODY);
  const options = { ...user, cwd: top, env: { PATH: "/usr/bin:/bin", HOME: top } };
  const where = ["--work-path", top, "--config", file];
  const run = (...args: string[]) => promisify(execFile)(gitea, [...where, ...args], options);

  await run("migrate");
  for (const name of PEOPLE) {
    const account = ["--username", name, "--email", `${name}@example.com`, "--password", PASSWORD];
    await run("admin", "user", "create", ...account, "--must-change-password=false");
  }
  const child = spawn(gitea, [...where, "web"], { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "exit");
  cleanUps.push(() => child.kill("SIGKILL") && ended);
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const isUp = async () => (await fetch(`${url}/api/healthz`).catch(() => null))?.ok;
  await vi.waitUntil(isUp, 60_000).catch(() => Promise.reject(new Error(`Gitea did not start:\n${log}`)));

  let made = 0;
  const newToken = async (who: Person, scopes: string[]): Promise<string> => {
    const reply = await fetch(`${url}/api/v1/users/${who}/tokens`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${who}:${PASSWORD}`)}`, "content-type": "application/json" },
      body: JSON.stringify({ name: `token-${made++}`, scopes }),
    });
    if (!reply.ok) throw new Error(await reply.text());
    return (await reply.json()).sha1;
  };
  const tokensWith = async (...scopes: string[]) => {
    const tokens = {} as Record<Person, string>;
    for (const who of PEOPLE) tokens[who] = await newToken(who, scopes);
    return tokens;
  };
  return {
    url,
    newToken,
    /** Muster gets no more than the manual asks for. */
    tokens: await tokensWith("write:repository", "write:issue"),
    fullTokens: await tokensWith("all"),
  };
}
