import { statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { issueRunToken } from "../src/people/tokens.js";
import { openStore } from "../src/store/open.js";
import { until } from "./support/cli.js";
import { tempFolder } from "./support/folders.js";
import { never } from "./support/model.js";
import { serverProject } from "./support/server.js";

/** `fetch` sets the Host header itself. */
const statusOf = (url: string, options: object) =>
  new Promise((resolve, reject) =>
    request(url, options, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(),
  );

async function signIn(link: string) {
  const response = await fetch(link, { method: "POST", redirect: "manual" });
  return { status: response.status, header: response.headers.get("set-cookie") ?? "" };
}

test("people make no one above their own role, and a workspace keeps an owner", async () => {
  const { api, person } = await serverProject();
  const [admin, member, owner] = [await person("admin"), await person("member"), await api.get("/me")];

  expect(await member.refusal("POST", "/users", { name: "x", role: "member" })).toBe("403 forbidden");
  expect(await admin.refusal("POST", "/users", { name: "x", role: "owner" })).toBe("403 forbidden");
  expect(await member.refusal("PATCH", `/users/${member.id}`, { role: "admin" })).toBe("403 forbidden");
  expect(await admin.refusal("PATCH", `/users/${owner.id}`, { role: "member" })).toBe("403 forbidden");
  expect(await admin.refusal("POST", "/tokens", { name: "x", userId: owner.id })).toBe("403 forbidden");
  expect(await admin.refusal("POST", "/login-links", { userId: owner.id })).toBe("403 forbidden");
  expect(await api.refusal("PATCH", `/users/${owner.id}`, { role: "admin" })).toBe("409 last_owner");

  await admin.patch(`/users/${member.id}`, { role: "admin" });
  expect(await member.get("/me")).toMatchObject({ role: "admin", workspace: { name: "default" } });
});

test("a token is listed without its secret, and stops working when it is revoked", async () => {
  const { api, person } = await serverProject();
  const member = await person("member");
  const { id, token } = await member.post("/tokens", { name: "laptop" }, { "idempotency-key": "k" });
  const [owners] = (await api.get("/tokens")).items;

  expect(await member.refusal("POST", "/tokens", { name: "laptop" }, { "idempotency-key": "k" })).toBe(
    "409 already_created",
  );
  expect((await member.get("/tokens")).items).toEqual([
    expect.objectContaining({ name: "first token" }),
    { id, userId: member.id, name: "laptop", kind: "api", createdAt: expect.any(Number), expiresAt: null },
  ]);
  expect(await member.refusal("DELETE", `/tokens/${owners.id}`)).toBe("403 forbidden");
  await api.as(token).get("/me");
  await api.delete(`/tokens/${id}`);
  expect(await api.as(token).refusal("GET", "/me")).toBe("401 unauthorized");
});

test("no secret reaches the store or the log", async () => {
  const { serve, read, home } = await serverProject();
  const log: string[] = [];
  const api = await serve({ logTo: { write: (line) => log.push(line) }, verbose: true });
  const { token } = await api.post("/users", { name: "x" }, { "idempotency-key": "k" });
  const link = await api.server.loginUrl();
  const { header } = await signIn(link);

  const secrets = [api.token, token, link, header].map((text) => /muster_([\w-]+)/.exec(text)?.[1]);
  const kept = [...log, read(join(home, "muster.db")), read(join(home, "muster.db-wal"))].join();
  expect(kept).toContain("first token");
  expect(log.map((line) => JSON.parse(line).route)).toEqual([undefined, "/api/v1/users", "/sign-in"]);
  for (const secret of secrets) expect(kept).not.toContain(secret ?? "");
});

test("a login link signs one browser in, whose cookie works only from the server's own pages", async () => {
  const { api } = await serverProject();
  const link = await api.server.loginUrl();
  const browser = api.as();
  expect(await api.as(new URL(link).searchParams.get("token") ?? "").refusal("GET", "/me")).toBe("401 unauthorized");

  for (const method of ["GET", "HEAD"]) expect((await fetch(link, { method })).headers.get("set-cookie")).toBeNull();
  const foreign = await fetch(link, { method: "POST", headers: { origin: "http://127.0.0.1:1" } });
  expect(foreign.status).toBe(403);

  const { status, header } = await signIn(link);
  expect([status, header]).toEqual([303, expect.stringMatching(/HttpOnly; SameSite=Strict/)]);
  expect(await signIn(link)).toEqual({ status: 401, header: "" });

  const cookie = header.split(";")[0] ?? "";
  const add = (headers: object) => ["POST", "/users", { name: "x" }, { cookie, ...headers }] as const;
  expect(await browser.refusal(...add({}))).toBe("403 bad_origin");
  expect(await browser.refusal(...add({ origin: "http://127.0.0.1:1" }))).toBe("403 bad_origin");
  expect((await browser.request(...add({ origin: api.url }))).status).toBe(201);
  expect(await statusOf(`${api.url}/api/v1/me`, { headers: { cookie, host: "other.test" } })).toBe(403);

  await browser.delete("/session", undefined, { cookie, origin: api.url });
  expect(await browser.refusal("GET", "/me", undefined, { cookie })).toBe("401 unauthorized");
});

test("a public address is accepted as Host and Origin, and makes the cookie secure", async () => {
  const { serve } = await serverProject();
  const api = await serve({ publicUrl: new URL("https://muster.test") });
  const link = await api.server.loginUrl();
  const headers = { host: "muster.test", origin: "https://muster.test", authorization: `Bearer ${api.token}` };

  expect(link).toMatch(/^https:\/\/muster\.test\/sign-in/);
  expect((await signIn(link.replace("https://muster.test", api.url))).header).toContain("Secure");
  expect(await statusOf(`${api.url}/api/v1/me`, { headers })).toBe(200);
});

test("the socket is its owner's alone, needs a token too, and is not taken from a live server", async () => {
  const { serve } = await serverProject();
  const socketPath = join(tempFolder(), "s");
  const { token } = await serve({ socket: socketPath });
  const me = (headers: object) => statusOf("http://peer/api/v1/me", { socketPath, headers });

  await expect(serve({ socket: socketPath })).rejects.toMatchObject({ code: "cannot_listen" });
  expect(statSync(socketPath).mode & 0o777).toBe(0o600);
  expect([await me({}), await me({ authorization: `Bearer ${token}` })]).toEqual([401, 200]);
});

test("health needs no token, and metrics need an admin's", async () => {
  const { api, person } = await serverProject();
  const metrics = (token: string) => fetch(`${api.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });

  expect(await (await fetch(`${api.url}/healthz`)).json()).toEqual({ status: "ok" });
  expect((await metrics("wrong")).status).toBe(401);
  expect((await metrics((await person("member")).token)).status).toBe(403);
  const text = await (await metrics(api.token)).text();
  expect(text).toContain('muster_jobs{state="running"} 0');
  expect(text).toContain('_count{method="POST",route="/api/v1/users",status="201"} 1');
});

test("a run's token reads its own job, and ends with its run", async () => {
  const { api, model, home } = await serverProject({ lead: never });
  const [mine, other] = [await api.post("/jobs", { goal: "One." }), await api.post("/jobs", { goal: "Two." })];
  await until(() => expect(model.requests[0]?.text).toContain("One."));
  const store = await openStore({ home, clock: Date.now });
  onTestFinished(() => store.close());
  const run = api.as(await store.write((session) => issueRunToken(session, mine.id, 1)));

  expect(await run.get(`/jobs/${mine.id}`)).toMatchObject({ canManage: false });
  expect(await run.refusal("GET", `/jobs/${other.id}`)).toBe("403 forbidden");
  for (const { id } of [other, mine]) await api.post(`/jobs/${id}/stop`);
  expect(await run.refusal("GET", "/me")).toBe("401 unauthorized");
});
