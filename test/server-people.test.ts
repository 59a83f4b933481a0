import { expect, test } from "vitest";
import { cliProject, until } from "./support/cli.js";
import { never } from "./support/model.js";
import { apiClient, listenTo, serverProject } from "./support/server.js";

/** Spends a login link, and asks whom its cookie stands for. */
async function signIn(link: string) {
  const { headers } = await fetch(link.trim(), { method: "POST", redirect: "manual" });
  const cookie = headers.get("set-cookie")?.split(";")[0] ?? "";
  return { cookie, me: await apiClient(new URL(link).origin).get("/me", undefined, { cookie }) };
}

test("disabling ends a person's tokens, browsers and links for good, and their history keeps their name", async () => {
  const { api, person } = await serverProject();
  const leaver = await person("admin");
  const issue = await leaver.post("/issues", { title: "Left behind" });
  const { cookie } = await signIn((await leaver.post("/login-links")).url);
  const unused = (await leaver.post("/login-links")).url;
  const ways = async () => [
    (await leaver.request("GET", "/me")).status,
    (await api.as().request("GET", "/me", undefined, { cookie })).status,
    (await fetch(unused, { method: "POST", redirect: "manual" })).status,
  ];

  expect(await api.patch(`/users/${leaver.id}`, { disabled: true })).toMatchObject({ disabled: true });
  expect(await ways()).toEqual([401, 401, 401]);
  expect(await api.refusal("POST", "/tokens", { name: "x", userId: leaver.id })).toBe("409 disabled");
  expect(await api.refusal("POST", "/login-links", { userId: leaver.id })).toBe("409 disabled");
  expect((await api.request("PATCH", `/issues/${issue.id}`, { assignee: { type: "user", id: leaver.id } })).ok).toBe(
    false,
  );
  expect(JSON.stringify(await api.get("/mentions"))).not.toContain(leaver.id);
  expect((await api.get(`/issues/${issue.id}`)).author.name).toBe("admin");

  await api.patch(`/users/${leaver.id}`, { disabled: false });
  expect(await ways()).toEqual([401, 401, 401]);
  expect((await signIn((await api.post("/login-links", { userId: leaver.id })).url)).me.id).toBe(leaver.id);
});

test("only someone of at least their role disables a person, and never the last owner who is not disabled", async () => {
  const { api, person } = await serverProject();
  const [member, admin, second, first] = [
    ...[await person("member"), await person("admin"), await person("owner")],
    await api.get("/me"),
  ];
  const off = (id: string) => ["PATCH", `/users/${id}`, { disabled: true }] as const;

  expect(await member.refusal(...off(admin.id))).toBe("403 forbidden");
  expect(await member.refusal(...off(member.id))).toBe("403 forbidden");
  expect(await admin.refusal(...off(first.id))).toBe("403 forbidden");
  await second.patch(`/users/${first.id}`, { disabled: true });
  expect(await second.refusal(...off(second.id))).toBe("409 last_owner");
  expect(await second.refusal("PATCH", `/users/${second.id}`, { role: "admin" })).toBe("409 last_owner");
  expect((await signIn(await api.server.loginUrl())).me.id).toBe(second.id);
});

test("a disabled person's streams end at once, on every server", async () => {
  const { api, serve, person, model } = await serverProject({ lead: never });
  const leaver = await person("member");
  const { id } = await api.post("/jobs", { goal: "Go on." });
  await until(() => expect(model.requests).toHaveLength(1));
  const other = (await serve()).as(leaver.token);
  const paths = ["/changes", `/jobs/${id}/events`, `/jobs/${id}/fragments`];
  // A stream also checks its token at each pulse. This one is opened first, so it pulses before any of theirs.
  const reader = (await api.request("GET", "/changes")).body?.pipeThrough(new TextDecoderStream()).getReader();
  const pulse = async (): Promise<string> => {
    const { value } = (await reader?.read()) ?? {};
    return value === undefined || value.includes("pulse") ? "a pulse" : pulse();
  };
  const streams = await Promise.all([leaver, other].flatMap((each) => paths.map((path) => each.request("GET", path))));
  expect(new Set(streams.map(({ status }) => status))).toEqual(new Set([200]));

  await api.patch(`/users/${leaver.id}`, { disabled: true });
  const ended = Promise.all(streams.map((stream) => stream.text())).then(() => "their end");
  expect(await Promise.race([ended, pulse().catch(() => "")])).toBe("their end");
  await api.post(`/jobs/${id}/stop`);
});

test("a colleague's streams of a job end when its agent becomes private", async () => {
  const { api, person, model } = await serverProject({ coder: never });
  const colleague = await person("member");
  const agent = await api.post("/agents", { name: "coder" });
  const { triggers } = await api.post("/issues", { title: "Work", assignee: { type: "agent", id: agent.id } });
  await until(() => expect(model.requests).toHaveLength(1));
  const { items, closed } = listenTo(await colleague.request("GET", `/jobs/${triggers[0].jobId}/events`));
  const live = listenTo(await colleague.request("GET", `/live?jobs=${triggers[0].jobId}`));
  await until(() => expect(items).not.toEqual([]));

  await api.patch(`/agents/${agent.id}`, { visibility: "private" });
  await Promise.all([closed, live.closed]);
  expect(await colleague.refusal("GET", `/jobs/${triggers[0].jobId}/events`)).toBe("404 not_found");
  await api.post(`/jobs/${triggers[0].jobId}/stop`);
});

test("muster login works as the sign-in page gives it, for whoever can open the store", async () => {
  const { api, serve, exits } = await serverProject();
  await exits(0, "user", "create", "Ann");
  const linkOf = async (...flags: string[]) => (await exits(0, "login", ...flags)).stdout;

  expect((await signIn(await linkOf())).me).toMatchObject({ role: "owner" });
  expect((await signIn(await linkOf("--user", "ann"))).me).toMatchObject({ name: "Ann" });
  expect(await linkOf("--server", api.url.replace("127.0.0.1", "localhost"))).toContain(api.url);
  expect((await exits(2, "login", "--server", "http://127.0.0.1:1")).stderr).toContain("MUSTER_TOKEN");

  const proxied = await serve({ publicUrl: new URL("https://muster.test") });
  expect(await linkOf()).toMatch(/^https:\/\/muster\.test\/sign-in\?token=/);
  await proxied.server.close();
  expect(await linkOf()).toContain(api.url);

  await exits(0, "user", "disable", "Ann");
  expect((await exits(0, "user", "list")).stdout).toContain("Ann (disabled)");
  expect((await exits(2, "login", "--user", "Ann")).stderr).toContain("Ann is disabled");
  await exits(0, "user", "enable", "Ann");
  expect((await signIn(await linkOf("--user", "Ann"))).me.name).toBe("Ann");
});

test("with no server running, muster login still gives a link, and says what is missing", async () => {
  const { stdout, stderr } = await (await cliProject()).exits(0, "login");
  expect(stdout).toMatch(/^http:\/\/127\.0\.0\.1:7420\/sign-in\?token=\S+\n$/);
  expect(stderr).toContain("muster serve");
});

test("the command line takes over a stopped autopilot, prints its webhook's public address, and deletes it", async () => {
  const { serve, person, exits } = await serverProject();
  await serve({ publicUrl: new URL("https://muster.test") });
  const leaver = await person("member");
  const agent = await leaver.post("/agents", { name: "coder" });
  const rule = { name: "Triage", cron: "0 9 * * *", timeZone: "Asia/Tokyo" };
  await leaver.post("/autopilots", { ...rule, assignee: { type: "agent", id: agent.id } });
  const said = async (...args: string[]) => (await exits(0, ...args)).stdout;

  await said("user", "disable", "member");
  expect(await said("autopilot", "list")).toContain("stopped: member is disabled");
  expect(await said("autopilot", "take-over", "Triage")).toMatch(/\d 09:00 Asia\/Tokyo/);
  expect(await said("autopilot", "webhook", "Triage")).toMatch(
    /https:\/\/muster\.test\/api\/v1\/webhooks\/autopilots\/.*X-Hub-Signature-256.*X-Muster-Delivery/s,
  );
  await said("autopilot", "delete", "Triage");
  expect(await said("autopilot", "list")).toContain("No autopilots");
});
