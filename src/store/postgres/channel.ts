import { EventEmitter } from "node:events";
import type pg from "pg";
import type { Channel } from "../store.js";

export const LIVE_CHANNEL = "muster_live";
/** With more than this many lines waiting, the database is slow or away, and further ones are dropped. */
const BACKLOG = 200;

/** Nothing is written, so nothing need wait for the disk. */
const NOTIFY = `select set_config('synchronous_commit', 'off', true), pg_notify('${LIVE_CHANNEL}', line) from unnest($1::text[]) line`;

/** The channel between a database's nodes, over `NOTIFY`. `subscribe` opens one connection for all listeners here. */
export function notifyChannel(
  pool: pg.Pool,
  self: string,
  subscribe: (onPayload: (payload: string) => void) => () => void,
): Channel {
  const heard = new EventEmitter().setMaxListeners(0);
  const waiting: string[] = [];
  let [isSending, isClosed] = [false, false];
  let unsubscribe: (() => void) | undefined;

  /** One query at a time keeps the lines in order. */
  async function flush(): Promise<void> {
    isSending = true;
    while (waiting.length > 0 && !isClosed) await pool.query(NOTIFY, [waiting.splice(0)]).catch(() => {});
    isSending = false;
  }

  return {
    send(topic, line) {
      if (waiting.length < BACKLOG) waiting.push(`${self} ${topic} ${line}`);
      if (!isSending) void flush();
    },
    listen(topic, listener) {
      unsubscribe ??= subscribe((payload) => {
        const [sender, about = ""] = payload.split(" ", 2);
        if (sender !== self) heard.emit(about, payload.slice(`${sender} ${about} `.length));
      });
      heard.on(topic, listener);
      return () => {
        if (heard.off(topic, listener).eventNames().length > 0) return;
        unsubscribe?.();
        unsubscribe = undefined;
      };
    },
    close() {
      isClosed = true;
    },
  };
}
