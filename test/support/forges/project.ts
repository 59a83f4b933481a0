import { vi } from "vitest";
import type { StartOptions } from "../../../src/index.js";
import { setUp } from "../jobs.js";
import { complete, type Script, write } from "../model.js";
import type { TestForge } from "./driver.js";
import { startProxy } from "./proxy.js";

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitUntil(check, { timeout: 90_000, interval: 50 });

/** The replies of a turn that writes one file. */
export const turn = (path: string, text: string, title = `Write ${path}`) => [
  write(path, text),
  complete(`${path} now says ${text.trim()}.`, [], { title }),
];

/** The forge behind a proxy that sees every request, and the settings that name it. */
export async function proxied(forge: TestForge, more = {}) {
  const proxy = await startProxy(forge);
  const entries = Object.entries(proxy.settings).map(([host, entry]) => [
    host,
    { ...entry, pollSeconds: 0.2, ...more },
  ]);
  const looks = () => proxy.calls.filter(({ method, path }) => method === "GET" && /^pulls\/\d+$/.test(path)).length;
  return {
    proxy,
    forges: Object.fromEntries(entries),
    /** Resolves once Muster has had a whole look at all that happened before this call. */
    async looked() {
      const before = looks();
      await eventually(() => looks() >= before + 2);
    },
    pull: () => eventually(async () => (await forge.pulls())[0]),
    /** Muster's own, once there are so many. */
    answers: (count: number, number = 1) =>
      eventually(async () => {
        const own = (await forge.comments(number)).filter(({ author }) => author === "author").map(({ body }) => body);
        return own.length >= count && own;
      }),
  };
}

/** A project whose `origin` is on the forge, and a Muster in this process. */
export async function forgeProject(forge: TestForge, script: Script, { files = {}, entry = {} } = {}) {
  const seen = await proxied(forge, entry);
  const w = await setUp(script, { git: true, files, config: { forges: seen.forges } });
  await forge.adopt(w.dir, seen.proxy.cloneUrl);
  const muster = await w.open({ env: { ...w.env, ...forge.env } });
  const start = (more: StartOptions = {}) => muster.start({ goal: "Reach the goal.", checks: ["true"], ...more });
  return {
    ...w,
    ...seen,
    forge,
    muster,
    start,
    /** A job whose pull request is open and watched. */
    async watched() {
      const job = await start({ watch: true });
      await eventually(async () => (await job.status()).publishing?.state === "watching");
      return { job, pull: await seen.pull() };
    },
    /** The subject and author of each commit that a branch adds, oldest first. */
    log: async (branch: string) =>
      (await forge.git("log", "--reverse", "--topo-order", "--format=%s|%an", `main..${branch}`)).split("\n"),
  };
}
