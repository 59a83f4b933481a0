import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Channel } from "./store.js";

/** How long a sender goes by the listeners that it last found. */
const FRESH_MS = 100;
/** A listener that is further behind than this misses what follows. */
const BACKLOG_BYTES = 1024 * 1024;

/**
 * The channel between the processes of one host. Each listener has a socket in a private folder, and a link to it in
 * `folder`, whose own path may be too long for a socket.
 */
export function localChannel(folder: string): Channel {
  const sockets = new Map<string, Socket>();
  const own = new Map<string, () => void>();
  let lookedAt = 0;

  function look(): void {
    lookedAt = Date.now();
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder)) {
      if (sockets.has(name) || own.has(name)) continue;
      const socket = connect(readlinkSync(join(folder, name))).unref();
      sockets.set(name, socket);
      socket.on("close", () => sockets.delete(name));
      socket.on("error", ({ code }: NodeJS.ErrnoException) => {
        // Its process was killed.
        if (code === "ECONNREFUSED" || code === "ENOENT") rmSync(join(folder, name), { force: true });
      });
    }
  }

  return {
    send(topic, line) {
      try {
        if (Date.now() - lookedAt > FRESH_MS) look();
      } catch {
        // A listener left in mid-look. Nothing depends on being heard.
      }
      for (const [name, socket] of sockets) {
        if (name.startsWith(`${topic}.`) && socket.writableLength < BACKLOG_BYTES) socket.write(`${line}\n`);
      }
    },

    listen(topic, listener) {
      const path = join(mkdtempSync(join(tmpdir(), "muster-")), "s");
      const name = `${topic}.${basename(dirname(path))}`;
      const senders = new Set<Socket>();
      const server = createServer((socket) => {
        senders.add(socket.unref().on("close", () => senders.delete(socket)));
        createInterface(socket)
          .on("line", listener)
          .on("error", () => {});
      });
      const stop = (): void => {
        own.delete(name);
        server.close();
        for (const socket of senders) socket.destroy();
        for (const each of [join(folder, name), dirname(path)]) rmSync(each, { force: true, recursive: true });
      };
      own.set(name, stop);
      server.on("error", stop).listen(path).unref();
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      symlinkSync(path, join(folder, name));
      return stop;
    },

    close() {
      for (const stop of own.values()) stop();
      for (const socket of sockets.values()) socket.destroy();
    },
  };
}
