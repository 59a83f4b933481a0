import { messageOf, Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { type Client, clientOf } from "./client.js";

/** A client for the server at `address`, as the holder of `MUSTER_TOKEN`. */
export function connect({ env }: Cli, address: string): Client {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Refusal("bad_server", "Give --server an address such as http://127.0.0.1:7420, with no password in it.");
  }
  const token = env.MUSTER_TOKEN?.trim();
  if (!token || !/^[!-~]+$/.test(token)) {
    throw new Refusal("no_token", `${url.origin} needs a token. Set MUSTER_TOKEN to one that it gave you.`);
  }

  return clientOf(async (path, init) => {
    const headers = { ...init.headers, authorization: `Bearer ${token}` };
    try {
      return await fetch(url.origin + url.pathname.replace(/\/$/, "") + path, { ...init, headers, redirect: "manual" });
    } catch (error) {
      init.signal?.throwIfAborted();
      const reason = messageOf((error as Error).cause ?? error);
      throw new Refusal("server_unreachable", `Cannot reach ${url.origin}: ${reason}. Is \`muster serve\` running?`);
    }
  });
}
