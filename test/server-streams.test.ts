import { get, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { listenOnPort } from "../src/server/http.js";
import { eventStream } from "../src/server/streams.js";
import { until } from "./support/cli.js";
import { listenTo, serverProject } from "./support/server.js";

test("a reader that stalls is sent no more than its socket holds, and its source ends when it leaves", async () => {
  const [data, total] = ["x".repeat(64 * 1024), 4000];
  const source = { taken: 0, ended: false };
  const app = new Hono().get("/", (http) =>
    eventStream({ http, confirm: async () => {}, rightsChanges: async function* () {} }, async function* () {
      try {
        while (source.taken < total) yield { id: ++source.taken, data };
      } finally {
        source.ended = true;
      }
    }),
  );
  const listener = await listenOnPort(app, "127.0.0.1", 0);
  onTestFinished(() => void listener.close());
  const { port } = listener.address() as AddressInfo;
  const response = await new Promise<IncomingMessage>((resolve) => get({ host: "127.0.0.1", port }, resolve));

  await until(() => expect(source.taken).toBeGreaterThan(0));
  await until(async () => {
    const before = source.taken;
    await sleep(300);
    expect(source.taken).toBe(before);
  });
  expect(source).toEqual({ taken: expect.toSatisfy((taken) => taken > 0 && taken < total / 10), ended: false });
  response.destroy();
  await until(() => expect(source.ended).toBe(true));
  expect(source.taken).toBeLessThan(total / 10);
});

test("a slot that starts no job is still a change to the readers on its node", async () => {
  const { api } = await serverProject();
  const { id } = await api.post("/agents", { name: "coder" });
  const rule = await api.post("/autopilots", { name: "Tick", assignee: { type: "agent", id }, enabled: false });
  await api.patch(`/agents/${id}`, { archived: true });
  await api.patch(`/autopilots/${rule.id}`, { cron: "* * * * * *", enabled: true });

  const { items } = listenTo(await api.request("GET", "/changes"));
  await until(() => expect(items.slice(0, 2)).toEqual([{ jobIds: null }, { jobIds: null }]));
});
