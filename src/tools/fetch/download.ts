import { type Agent, fetch, type Response } from "undici";
import { messageOf, Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import type { Standing } from "../gate/decision.js";
import { decideFetch, hostOf, webUrl } from "../gate/hosts.js";
import { dispatcherFor, type Network } from "./connection.js";
import { FETCH_TEXT } from "./text.js";

/** The size is that after decompression. The time covers every redirect and the whole body. */
const LIMITS = { mebibytes: 5, seconds: 30, redirects: 10 };
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = { "user-agent": "Muster", accept: "text/markdown, text/html;q=0.9, */*;q=0.8" };

export interface DownloadOptions extends Network {
  seconds?: number;
}

export interface Download {
  /** After any redirects. */
  url: URL;
  contentType: string;
  bytes: Buffer;
}

/** Gets a URL that has passed the gate, and puts each redirect to the gate in turn. */
export async function download(
  start: URL,
  scope: Standing,
  stop: AbortSignal,
  options: DownloadOptions,
): Promise<Download> {
  const { seconds = LIMITS.seconds } = options;
  const deadline = AbortSignal.timeout(seconds * 1000);
  const signal = AbortSignal.any([stop, deadline]);
  let url = start;
  for (let redirects = 0; redirects <= LIMITS.redirects; redirects++) {
    let dispatcher: Agent | undefined;
    try {
      dispatcher = await dispatcherFor(url, scope, signal, options);
      const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) {
        return { url, contentType: response.headers.get("content-type") ?? "", bytes: await bodyOf(response, url) };
      }
      url = await redirect(url, location, scope);
    } catch (error) {
      stop.throwIfAborted();
      if (error instanceof Refusal) throw error;
      const why = deadline.aborted ? `it took over ${seconds} seconds` : reasonOf(error);
      throw new Refusal("fetch_failed", `${shown(url)} could not be fetched: ${why}.`);
    } finally {
      await dispatcher?.destroy();
    }
  }
  throw new Refusal("fetch_failed", `${shown(start)} redirects more than ${LIMITS.redirects} times.`);
}

async function redirect(from: URL, location: string, scope: Standing): Promise<URL> {
  let to: URL;
  try {
    to = webUrl(location, from);
  } catch (error) {
    throw new Refusal("redirected", FETCH_TEXT.redirected(shown(from), "an odd address", messageOf(error)));
  }
  const decision = hostOf(to) === hostOf(from) ? null : await decideFetch(to, scope);
  if (!decision || decision.verdict === "allow") return to;
  const why = decision.verdict === "ask" ? FETCH_TEXT.askAgain : decision.reason;
  throw new Refusal("redirected", FETCH_TEXT.redirected(shown(from), shown(to), why));
}

async function bodyOf({ ok, status, body }: Response, url: URL): Promise<Buffer> {
  if (!ok) throw new Refusal("fetch_failed", `${shown(url)} answered with HTTP status ${status}.`);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > LIMITS.mebibytes * 2 ** 20) {
      throw new Refusal("too_large", `${shown(url)} is over ${LIMITS.mebibytes} MiB. Download it with bash instead.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `fetch` says only "fetch failed". A code is preferred to a message, which may quote the server. */
function reasonOf(error: unknown): string {
  const { code, cause } = error as NodeJS.ErrnoException;
  return cause ? reasonOf(cause) : (code ?? head(messageOf(error), 200));
}

function shown({ href }: URL): string {
  return head(href, 2000);
}
