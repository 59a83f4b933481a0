import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { MusterOptions } from "../../api.js";

// A pane's process is started by the terminal, with the terminal's environment. What it needs from Muster, keys
// included, comes over a socket, and the end of that socket tells each side that the other has gone.

export interface Orders {
  options: MusterOptions;
  jobId: string;
  member: string;
}

export interface Link {
  socket: Socket;
  send(value: unknown): void;
  /** The next value, or `undefined` once the other side has gone. */
  next<T>(): Promise<T | undefined>;
}

export interface Invitation {
  /** A file that lets one process call. It lies in Muster's state, which agents cannot read. */
  ticket: string;
  accepted: Promise<Link>;
  withdraw(): void;
}

function linkOver(socket: Socket): Link {
  socket.on("error", () => {});
  const reader = createInterface({ input: socket }).on("error", () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  socket.once("close", () => reader.close());
  return {
    socket,
    send: (value) => socket.write(`${JSON.stringify(value)}\n`),
    next: () =>
      lines
        .next()
        .then(({ done, value }) => (done ? undefined : JSON.parse(value)))
        .catch(() => undefined),
  };
}

export async function invite(folder: string): Promise<Invitation> {
  // The path of a socket may be only about a hundred bytes long, so it cannot lie in the job's folder.
  const room = mkdtempSync(join(tmpdir(), "muster-"));
  const [path, ticket] = [join(room, "pane"), join(folder, `pane-${randomBytes(4).toString("hex")}.json`)];
  const token = randomBytes(24).toString("hex");
  const server = createServer();
  const accepted = new Promise<Link>((accept) => {
    server.on("connection", async (socket) => {
      const link = linkOver(socket);
      if ((await link.next()) === token) accept(link);
      else socket.destroy();
    });
  });
  await once(server.listen(path).unref(), "listening");
  mkdirSync(folder, { recursive: true });
  writeFileSync(ticket, JSON.stringify({ path, token }), { mode: 0o600 });
  return {
    ticket,
    accepted,
    withdraw() {
      server.close();
      for (const each of [ticket, room]) rmSync(each, { recursive: true, force: true });
    },
  };
}

/** The pane's side. It stays open after the other side has ended, until the pane's process does. */
export function call(ticket: string): Link {
  const { path, token } = JSON.parse(readFileSync(ticket, "utf8"));
  const link = linkOver(connect({ path, allowHalfOpen: true }));
  link.send(token);
  return link;
}
