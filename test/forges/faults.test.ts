import { inspect } from "node:util";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Forge } from "../../src/forge/api/forge.js";
import { giteaForge } from "../../src/forge/api/gitea.js";
import { githubForge } from "../../src/forge/api/github.js";
import { Refusal } from "../../src/types/refusal.js";
import { freePort, serve } from "../support/forges/loopback.js";

const TOKEN = "secret-0123456789";
const ACCESS = { owner: "author", repo: "demo", token: TOKEN, tokenSource: "FORGE_TOKEN" };
const DATE = "Thu, 01 Jan 2026 00:00:00 GMT";
const COMMENT = { id: 1, user: { login: "author" }, body: "Text" };
const SIDE = { ref: "work", label: "work", sha: "abc", repo_id: 1, repo: { id: 1 } };
const URL_OF_JOB = "http://forge.invalid/actions/runs/1/jobs/0";
/** It passes for any record of either forge. */
const RECORD = {
  ...{ ...COMMENT, number: 1, title: "", state: "open", merged: false, head: SIDE, base: SIDE, html_url: URL_OF_JOB },
  ...{ default_branch: "main", name: "a", context: "a", path: "a", login: "author", permission: "write" },
  ...{
    target_url: "/a",
    units_map: {},
    labels: [{ name: "a" }],
    label: { name: "a" },
    app: { slug: "github-actions" },
  },
};

function failure(promise: Promise<unknown>) {
  return promise.then(
    () => expect.unreachable(),
    (error) => {
      expect(inspect(error, { depth: 9 })).not.toContain(TOKEN);
      return error;
    },
  );
}

describe.each([
  ["GitHub", githubForge],
  ["Gitea", giteaForge],
])("with %s's client", (_name, open) => {
  const at = (baseUrl: string, more = {}) => open({ ...ACCESS, baseUrl, ...more });
  const answering = async (status: number, headers = {}, body = "") =>
    at(await serve((_request, response) => response.writeHead(status, { date: DATE, ...headers }).end(body)));
  const reset = { "x-ratelimit-reset": `${Date.parse(DATE) / 1000 + 90}` };

  test.each([
    [429, { "retry-after": "7" }, "", 7000],
    [429, {}, "", 60_000],
    [403, { "retry-after": "99999999" }, "", 3_600_000],
    [403, { ...reset, "x-ratelimit-remaining": "0" }, "", 90_000],
    [403, { ...reset, "x-ratelimit-remaining": "9" }, "You have exceeded a secondary rate limit", 60_000],
    [422, {}, "was submitted too quickly", 60_000],
    [503, { "retry-after": "Thu, 01 Jan 2026 00:00:30 GMT" }, "", 30_000],
    [500, {}, "", undefined],
  ])("%i with %j and %j is a reason to wait", async (status, headers, message, afterMs) => {
    const forge = await answering(status, headers, JSON.stringify({ message }));
    expect(await failure(forge.repository())).toMatchObject({ code: "forge_unavailable", afterMs });
  });

  test("a refusal is no rate limit for naming the next reset, and its words are made safe", async () => {
    const message = `\u001b[2JNo ${TOKEN}\nhere${"!".repeat(9000)}`;
    const forge = await answering(403, { ...reset, "x-ratelimit-remaining": "9" }, JSON.stringify({ message }));
    expect(await failure(forge.repository())).toMatchObject({
      code: "forge_refused",
      message: expect.stringMatching(/403 \(\[2JNo \[redacted\] here!{1,300}…\)\. The token from FORGE_TOKEN needs/),
    });
  });

  test("a closed port, a reply that breaks off and one that never ends are reasons to wait", async () => {
    const closed = at(`http://127.0.0.1:${await freePort()}`);
    expect((await failure(closed.repository())).message).toMatch(/could not be reached \(ECONNREFUSED\)/);
    const broken = at(await serve((_request, response) => response.write("{", () => response.destroy())));
    expect((await failure(broken.repository())).code).toBe("forge_unavailable");

    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const stalled = at(await serve((_request, response) => response.write("{", () => vi.advanceTimersByTime(60_000))));
    const message = expect.stringContaining("did not answer within 60 seconds");
    expect(await failure(stalled.repository())).toMatchObject({ code: "forge_unavailable", message });
  });

  test("being told to stop is not the forge's fault", async () => {
    const stop = new AbortController();
    const forge = at(await serve(() => stop.abort(new Error("Stop"))), { signal: stop.signal });
    for (let n = 0; n < 2; n++) expect(await failure(forge.repository())).toBe(stop.signal.reason);
  });

  test("neither a redirect nor a Link header takes a request to another origin", async () => {
    const visit = vi.fn((_request, response) => response.end("[]"));
    const elsewhere = await serve(visit);
    const moved = await answering(307, { location: elsewhere });
    for (const call of [() => moved.repository(), () => moved.comment(1, "Text")]) {
      expect((await failure(call())).message).toContain(`redirects to ${elsewhere}`);
    }
    const linking = await answering(200, { link: `<${elsewhere}>; rel="next"` }, JSON.stringify([COMMENT]));
    expect(await linking.comments(1, "issue")).toHaveLength(1);
    expect(visit).not.toHaveBeenCalled();
    expect((await failure((await answering(302, { location: "/" })).repository())).message).toMatch(
      /keeps redirecting/,
    );
  });

  test("a bad token or address is refused with its cause", async () => {
    const url = await serve((_request, response) => response.end("<html>Sign in</html>"));
    const cases: [Forge, RegExp][] = [
      [at(url), /reply is not what .* `baseUrl`/],
      [at(url.replace("http", "https")), /no secure connection/],
      [at(url.replace("//", `//author:${TOKEN}@`)), /no web address/],
      [at("forge"), /no web address/],
      [at(url, { token: `${TOKEN}\nmore` }), /FORGE_TOKEN has a space/],
      [at(url, { token: "" }), /FORGE_TOKEN is empty/],
    ];
    for (const [forge, pattern] of cases) {
      const message = expect.stringMatching(pattern);
      expect(await failure(forge.repository())).toMatchObject({ code: "forge_refused", message });
    }
  });

  test("a list or a reply that has no end is refused", async () => {
    let id = 0;
    const pages = await serve((_request, response) => {
      response.writeHead(200, { link: '<>; rel="next"' }).end(JSON.stringify([{ ...COMMENT, id: id++ }]));
    });
    expect((await failure(at(pages).comments(1, "issue"))).message).toMatch(/over 1000 pages/);
    const large = await answering(200, {}, " ".repeat(33_000_000));
    expect((await failure(large.repository())).message).toMatch(/larger than Muster reads/);
  });

  test("the proxy that the environment names is used, and a path in the address is kept", async () => {
    const asked: string[] = [];
    const HTTP_PROXY = await serve((request, response) => {
      asked.push(request.url ?? "");
      response.end(JSON.stringify(RECORD));
    });
    await at("http://forge.invalid/git/", { env: { HTTP_PROXY } }).repository();
    expect(asked).toEqual([expect.stringMatching(/^http:\/\/forge\.invalid\/git\/(api\/v1\/)?repos\/author\/demo$/)]);
  });

  test("whatever the replies, a call gives a result or a refusal", async () => {
    const pull = {
      number: 1,
      url: "",
      state: "open",
      title: "",
      body: "",
      draft: true,
      head: "work",
      base: "work",
    } as const;
    const result = { name: "", state: "failed", description: "", url: URL_OF_JOB } as const;
    const calls: ((forge: Forge) => Promise<unknown>)[] = [
      (forge) => forge.repository(),
      (forge) => forge.findPull("work", "work"),
      (forge) => forge.openPull(pull),
      (forge) => forge.pull(1),
      (forge) => forge.editPull(pull, pull),
      (forge) => forge.comments(1, "pull"),
      (forge) => forge.comment(1, "Text"),
      (forge) => forge.ciResults("abc"),
      (forge) => forge.logEnd({ ...result, id: open === githubForge ? "check-1-1" : "status-abc-1" }, 10),
      (forge) => forge.mayWrite("author"),
      (forge) => forge.issue(1),
      (forge) => forge.labelled("a"),
      (forge) => forge.labeller(1, "a"),
    ];
    const damage = fc.dictionary(fc.constantFrom(...Object.keys(RECORD), "message", "errors"), fc.jsonValue(), {
      maxKeys: 2,
    });
    const odd = fc.constantFrom("", "-1", "0", "1e999", "soon", "http://[", "/", "file:///", "gzip", DATE);
    const names = ["location", "retry-after", "x-ratelimit-remaining", "x-ratelimit-reset", "x-total-count", "etag"];
    const garbage = fc.record({
      status: fc.constantFrom(200, 200, 200, 200, 200, 201, 204, 302, 304, 401, 403, 404, 405, 409, 422, 429, 502),
      headers: fc.dictionary(fc.constantFrom(...names, "date", "content-encoding"), odd, { maxKeys: 2 }),
      body: fc.oneof(fc.json(), fc.string({ unit: "binary" }), damage, damage),
    });
    let replies = [];
    const url = await serve((request, response) => {
      const { status, headers, body } = replies.shift() ?? { status: 200, body: {} };
      // A damaged record comes in the wrapping that its route has, so that it gets past the first look.
      const record = { ...RECORD, ...body };
      const path = request.url?.split("?")[0] ?? "";
      const lists = { check_runs: [record], statuses: [record], workflow_runs: [record], jobs: [record] };
      const isList =
        request.method === "GET" &&
        /(pulls|issues|comments|reviews|statuses|events|timeline|assignees|teams|members)$/.test(path);
      const fitting = JSON.stringify(isList ? [record] : { ...lists, ...record });
      response.writeHead(status, headers).end(typeof body === "string" ? body : fitting);
    });
    const outcomes = new Set<string>();
    const turn = fc.tuple(fc.nat(calls.length - 1), fc.array(fc.option(garbage, { freq: 3 }), { maxLength: 3 }));
    const property = fc.asyncProperty(turn, async ([index, planned]) => {
      replies = [...planned];
      const outcome = await calls[index](at(url)).then(
        () => `result ${index}`,
        (error) => (error instanceof Refusal ? error.code : Promise.reject(error)),
      );
      outcomes.add(outcome);
    });
    await fc.assert(property, { seed: 19, numRuns: 600 });
    const all = ["forge_refused", "forge_unavailable", ...calls.map((_, index) => `result ${index}`)];
    expect(outcomes).toEqual(new Set(all));
  });
});
