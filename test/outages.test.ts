import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { identify, isAlive } from "../src/workspace/process.js";
import { cliProject, until } from "./support/cli.js";
import { bash, complete, type Script } from "./support/model.js";
import { hasPgBouncer, hasPostgres, sqlOn, startPgBouncer, usePostgres } from "./support/postgres.js";
import { apiClient } from "./support/server.js";
import { storeOptions, testStore } from "./support/stores.js";

const DONE = { lead: [complete("Done.")] };
const WAITS = {
  lead: [bash("echo $$ >pid; mv pid started; until [ -e go ]; do sleep 0.1; done; rm go"), complete("Done.")],
};

const project = (database: string, script: Script = DONE) =>
  cliProject(script, { settings: { database, sandbox: "off", permissions: { allow: ["Bash"] } } });

async function serve(database: string) {
  const { start } = await project(database);
  const server = start("serve", "--port", "0", "--json");
  const { url, token } = await until(() => JSON.parse(server.output.stdout));
  return { ...server, api: apiClient(url, token) };
}

async function runUntilItWaits(database: string) {
  const made = await project(database, WAITS);
  const run = made.start("run", "Wait.");
  await until(() => expect(existsSync(join(made.dir, "started")), run.output.stderr).toBe(true));
  return { ...made, ...run };
}

const refusalOf = (database: string) =>
  testStore(storeOptions(database)).then(
    () => "It opened.",
    (error) => `${error.code}: ${error.message}`,
  );

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const postgres = usePostgres();

  async function whileDown(work: () => Promise<void>) {
    await postgres.crash();
    await work().finally(postgres.start);
  }

  test("a server answers 503 in an outage, logs it and its end, and goes on", async () => {
    const database = (await postgres.freshDatabase()).replace("postgres@", "postgres:s3cret-pa55@");
    const { api, output } = await serve(database);
    await whileDown(async () => {
      // The first is under way when the outage is noticed, and the others come after.
      const { status, code, detail } = await (await api.request("GET", "/jobs")).json();
      expect([status, code]).toEqual([503, "store_unavailable"]);
      expect(detail).toContain("Check that the server is running");
      expect(detail).not.toContain("127.0.0.1");
      expect(await api.refusal("POST", "/jobs", { goal: "Refused." })).toBe("503 store_unavailable");
      expect((await fetch(`${api.url}/healthz`)).status).toBe(503);
    });
    await until(() => expect(output.stderr).toContain("The database answers again."));
    expect(output.stderr.match(/"level":50.*Cannot use the PostgreSQL database.*ECONNREFUSED/g)).toHaveLength(1);
    expect(output.stderr).not.toContain("s3cret");
    expect((await api.settled((await api.post("/jobs", { goal: "Go." })).id)).status).toBe("completed");
    expect((await api.get("/jobs")).items).toHaveLength(1);
  });

  test("a server stops at the first signal in an outage", async () => {
    const { child, ended } = await serve(await postgres.freshDatabase());
    await whileDown(async () => {
      child.kill("SIGINT");
      expect((await ended).code).toBe(0);
    });
  });

  test("a run says that it waits, and finishes once the database is back", async () => {
    const { dir, output, ended } = await runUntilItWaits(await postgres.freshDatabase());
    await whileDown(async () => {
      execFileSync("touch", [join(dir, "go")]);
      await until(() => expect(output.stderr).toMatch(/^muster: Cannot use the PostgreSQL .* Work waits until then/));
    });
    expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining("The database answers again.") });
  });

  test("Ctrl-C ends a run and its command in an outage, and the job can be resumed", async () => {
    const { read, child, ended, exits } = await runUntilItWaits(await postgres.freshDatabase());
    const command = identify(Number(read("started")));
    await whileDown(async () => {
      child.kill("SIGINT");
      expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining("muster resume") });
    });
    expect(command && isAlive(command)).toBe(false);
    await exits(0, "resume");
  });

  test("a database that has become read-only is reported", async () => {
    const database = await postgres.freshDatabase();
    const store = await testStore(storeOptions(database));
    const setReadOnly = (to: string) =>
      sqlOn(database, `alter system set default_transaction_read_only = ${to}`).then(() =>
        sqlOn(database, "select pg_reload_conf()"),
      );
    await setReadOnly("on");
    await until(async () =>
      expect(await sqlOn(database, "show transaction_read_only")).toEqual([{ transaction_read_only: "on" }]),
    );
    const written = store.write((session) => session.announce("job", null));
    await until(() => expect(store.health?.trouble?.remedy).toContain("primary")).finally(() => setReadOnly("off"));
    await written;
    expect(store.health?.trouble).toBeNull();
  });

  test("TLS that the server lacks is refused with its remedy", async () => {
    expect(await refusalOf(`${await postgres.freshDatabase()}?sslmode=verify-full`)).toContain("`sslmode=disable`");
  });

  describe.skipIf(!hasPgBouncer())("behind PgBouncer", () => {
    const pooled = async (settings: Record<string, string | number>) =>
      startPgBouncer(await postgres.freshDatabase(), settings);

    test("in session mode, a server runs jobs and hears of other processes", async () => {
      const { url } = await pooled({ pool_mode: "session", default_pool_size: 40 });
      const { api, output } = await serve(url);
      const heard: unknown[] = [];
      (await testStore(storeOptions(url))).listen((id) => heard.push(id));
      await until(() => expect(heard).toHaveLength(1));
      const { id } = await api.post("/jobs", { goal: "Go." });
      expect((await api.settled(id)).status).toBe("completed");
      await until(() => expect(heard).toContain(id));
      expect(output.stderr).not.toContain("Cannot use");
    });

    test.each([
      { pool_mode: "transaction", server_round_robin: 0 },
      { pool_mode: "transaction", server_round_robin: 1 },
      { pool_mode: "statement", server_round_robin: 0 },
    ])("in $pool_mode mode (round robin: $server_round_robin), a command says what to change", async (settings) => {
      const { url } = await pooled(settings);
      await Promise.all([1, 2].map(() => sqlOn(url, "select pg_sleep(0.2)")));
      expect((await (await project(url)).exits(2, "list")).stderr).toContain("`pool_mode = session`");
    });

    test("a pool that is too small, too many clients and an unlisted database each get their remedy", async () => {
      expect(await refusalOf((await pooled({ default_pool_size: 1 })).url)).toContain("`pool_size`");
      expect(await refusalOf((await pooled({ max_client_conn: 1 })).url)).toContain("`max_client_conn`");
      expect(await refusalOf(`${(await pooled({})).url}_other`)).toContain("A pooler must list it too.");
      expect(await refusalOf(`${(await pooled({})).url}?statement_timeout=9`)).toContain("ignore_startup_parameters");
    });

    test("each mismatch of TLS gets its remedy, and the last one works", async () => {
      const top = mkdtempSync(join(tmpdir(), "muster-tls-"));
      onTestFinished(() => rmSync(top, { recursive: true }));
      const [key, cert] = [join(top, "key.pem"), join(top, "cert.pem")];
      const certify = async (name: string) => {
        const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -addext subjectAltName=DNS:${name}`;
        execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
        for (const path of [top, key]) chmodSync(path, 0o755);
        const tls = { client_tls_sslmode: "require", client_tls_key_file: key, client_tls_cert_file: cert };
        return (await pooled(tls)).url.replace("127.0.0.1", "localhost");
      };
      const trusting = `?sslmode=verify-full&sslrootcert=${cert}`;
      expect(await refusalOf((await certify("other.test")) + trusting)).toContain("Use the host name");
      const url = await certify("localhost");
      expect(await refusalOf(url)).toContain("add `?sslmode=verify-full`");
      expect(await refusalOf(`${url}?sslmode=verify-full`)).toContain("`sslrootcert=");
      expect(await refusalOf(url + trusting)).toBe("It opened.");
    });

    test("an outage behind it is reported, although it keeps its clients waiting", async () => {
      const { api, output } = await serve((await pooled({})).url);
      await whileDown(async () => {
        expect(await api.refusal("GET", "/jobs")).toBe("503 store_unavailable");
        await until(() => expect(output.stderr).toContain("check that it reaches the server"));
      });
      await until(() => api.get("/jobs"));
    });

    test("connections that fall silent are reported, and do not keep a server from stopping", async () => {
      const bouncer = await pooled({});
      const { api, output, child, ended } = await serve(bouncer.url);
      bouncer.child.kill("SIGSTOP");
      expect(await api.refusal("GET", "/jobs")).toBe("503 store_unavailable");
      await until(() => expect(output.stderr).toContain("it gives no answer"));
      child.kill("SIGTERM");
      expect((await ended).code).toBe(0);
    });
  });
});
