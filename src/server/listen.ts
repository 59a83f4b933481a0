import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { connect, type ListenOptions } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { messageOf, Refusal } from "../types/refusal.js";

/** The shortest limit among the platforms. A longer path would be cut short in silence. */
const MOST_SOCKET_BYTES = 103;

async function listen(app: Hono, where: ListenOptions, advice: string): Promise<Server> {
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(where), "listening");
    return server;
  } catch (error) {
    throw new Refusal("cannot_listen", `Cannot serve: ${messageOf(error)}. ${advice}`);
  }
}

export function listenOnPort(app: Hono, host: string, port: number): Promise<Server> {
  return listen(app, { host, port }, "Give another --port or --host.");
}

/** Takes the place of a socket that a dead server left behind, and of nothing else. */
export async function listenOnSocket(app: Hono, path: string): Promise<Server> {
  if (Buffer.byteLength(path) > MOST_SOCKET_BYTES) {
    throw new Refusal("cannot_listen", `${path} is too long for a socket. Give --socket a shorter path.`);
  }
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket()) {
    const probe = connect(path);
    await once(probe, "connect").catch(({ code }) => code === "ECONNREFUSED" && rmSync(path));
    probe.destroy();
  }
  // The socket is bound within this call, so it is never open to others, not even for a moment.
  const mask = process.umask(0o177);
  const listening = listen(app, { path }, "Give another --socket.");
  process.umask(mask);
  return listening;
}
