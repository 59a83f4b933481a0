import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { KEY } from "../model-run.js";
import { sse } from "../model-wires.js";
import { anthropic } from "./anthropic.js";
import { deepSeek, mistral, openAiChat, openRouter } from "./chat.js";
import { google } from "./google.js";
import { checkImages, type ImageRules } from "./images.js";
import { typeErrors } from "./request-types.js";
import { responses } from "./responses.js";
import { type Answer, type Block, type Body, demand, Refused, type Rules, sign } from "./rules.js";

export const STRICT = { anthropic, responses, openAiChat, google, mistral, deepSeek, openRouter };
export type StrictName = keyof typeof STRICT;
export const STRICT_NAMES = Object.keys(STRICT) as StrictName[];

type Call = Answer["calls"][number];
type Line = string | Call | Call[];
/** Each member's replies, one for each request that is taken. */
export type StrictScript = Record<string, (Line | (() => Promise<Line>))[]>;

interface Taken {
  member: string;
  isCompaction: boolean;
  headers: IncomingHttpHeaders;
  body: Body;
  url: string;
  /** What the model reads, without cache marks. */
  blocks: unknown[];
  /** In base64. */
  images: string[];
  tokens: Answer["tokens"];
  /** How many thinking blocks it dropped in silence. */
  dropped: number;
}

/** A scripted model behind a provider's rules. It closes with the test. */
export async function startStrict(name: StrictName, script: StrictScript = {}, imageRules: ImageRules = {}) {
  const rules = STRICT[name];
  const requests: Taken[] = [];
  const refusals: string[] = [];
  const cache = new Set<string>();
  const of = (member: string) => requests.filter((each) => each.member === member && !each.isCompaction);

  async function answer(url: string, headers: IncomingHttpHeaders, body: Body) {
    demand(rules.path.test(url), "Not found.", 404);
    demand(headers[rules.keyHeader]?.includes(KEY), "Invalid API key.", 401);
    const model = body.model ?? /models\/(.*):/.exec(url)?.[1];
    let dropped = 0;
    const images = checkImages(body, imageRules);
    const blocks = rules.read(body, { model, headers, dropped: () => dropped++ });
    const tokens = { ...countTokens(cache, rules.cache, model, blocks), output: 50 };
    const member = decodeURIComponent(String(headers["x-muster-member"]));
    const isCompaction = headers["x-muster-purpose"] === "compaction";
    const next = isCompaction ? "Some of the work is done." : script[member]?.[of(member).length];
    const values = blocks.map(({ value }) => value);
    const serial = requests.push({ member, isCompaction, url, headers, body, blocks: values, images, tokens, dropped });

    const line = (typeof next === "function" ? await next() : next) ?? "The script has run out.";
    const said = typeof line === "string" ? { text: line, calls: [] } : { calls: [line].flat() };
    return rules.stream({ serial, ...said, signature: sign(model, blocks), tokens }, body);
  }

  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    try {
      const events = await answer(request.url ?? "", request.headers, await json(request));
      response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(events));
    } catch (error) {
      const refused = error instanceof Refused ? error : new Refused(`The body is malformed: ${error}`);
      refusals.push(refused.message);
      response
        .writeHead(refused.status, { "content-type": "application/json" })
        .end(JSON.stringify(rules.error(refused)));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    baseUrl,
    model: `${rules.provider}/${rules.model}`,
    /** What the settings must add to the built-in provider. The key goes in `STRICT_KEY`. */
    providers: { [rules.provider]: { baseUrl, apiKeyEnv: "STRICT_KEY", ...rules.settings } },
    requests,
    /** A member's requests, without its compactions. */
    of,
    refusals,
    typeErrors: () =>
      typeErrors(
        rules,
        requests.map(({ body }) => body),
      ),
  };
}

/** Counts a token for four bytes. Unlike a real cache, it takes a prompt of any length and never forgets. */
function countTokens(cache: Set<string>, kind: Rules["cache"], model: string, blocks: Block[]) {
  let [input, key] = [0, model];
  const ends = blocks.map((block, index) => {
    input += Math.ceil(JSON.stringify(block.value ?? "").length / 4);
    key = sign(key, [block]);
    const isPoint = kind === "prefix" || block.marked || (kind === "breakpoints" && index === blocks.length - 1);
    return { key, tokens: input, isPoint };
  });
  const reach = kind === "lookback" ? 20 : 1;
  const hit = ends.findLast(
    (end, index) => cache.has(end.key) && ends.slice(index, index + reach).some(({ isPoint }) => isPoint),
  );
  const points = ends.filter(({ isPoint }) => isPoint).slice(kind === "prefix" ? 0 : -4);
  for (const point of points) cache.add(point.key);
  const read = hit?.tokens ?? 0;
  return { input, read, written: kind === "prefix" ? 0 : Math.max(0, (points.at(-1)?.tokens ?? 0) - read) };
}
