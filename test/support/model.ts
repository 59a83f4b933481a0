import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface ChatMessage {
  role: string;
  content: string | { text?: string }[] | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

interface ChatBody {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string; description: string; parameters: object } }[];
  stream_options?: { include_usage?: boolean };
}

export interface ModelRequest {
  member: string;
  /** `"compaction"` for a request for a summary. */
  purpose: string | undefined;
  headers: IncomingHttpHeaders;
  body: ChatBody;
  /** When it came, in milliseconds since the epoch. */
  at: number;
  /** How many requests the member made before this one, not counting compactions. */
  index: number;
  /** How many assistant messages it holds. */
  step: number;
  tools: string[];
  /** The text of every message. */
  text: string;
  /** The text of every message after the last assistant message. */
  news: string;
  /** The text of the tool results among the news. */
  results: string;
}

type Call = { kind: "call"; name: string; args: object | string };
type SlowPart = string | { reasoning: string } | Promise<unknown>;
type Answer =
  | string
  | Call
  | Call[]
  | { kind: "error"; status: number; headers: Record<string, string>; message: string }
  | { kind: "cut"; text: string }
  | { kind: "slow"; parts: SlowPart[] };

export type ScriptedReply = Answer | undefined | Promise<Answer | undefined> | ReplyFunction;
type ReplyFunction = (request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>;

/** By member name, `"*"` for the rest, and `"#compaction"` for summaries. A list is indexed by `step`. */
export type Script = Record<string, ScriptedReply[] | ReplyFunction>;

/** Text as `args` is sent as it is, so it can be malformed. */
export const call = (name: string, args: object | string = {}): Call => ({ kind: "call", name, args });
export const complete = (summary: string, paths: string[] = [], more = {}) =>
  call("complete", { summary, paths, ...more });
export const write = (path: string, content = "x\n") => call("write", { path, content });
export const bash = (command: string, more = {}) => call("bash", { command, ...more });
export const send = (to: string, text: string, more = {}) => call("team_send_message", { to, text, ...more });
export const httpError = (
  status: number,
  headers: Record<string, string> = {},
  message = "The script says no.",
): Answer => ({
  kind: "error",
  status,
  headers,
  message,
});
/** Streams `text`, then stops without ending the reply. */
export const cut = (text: string): Answer => ({ kind: "cut", text });
/** Streams each text, and waits for each promise between them. */
export const slowly = (...parts: SlowPart[]): Answer => ({ kind: "slow", parts });
/** One reply for each request, whatever the history holds. */
export const inOrder =
  (...replies: ScriptedReply[]): ReplyFunction =>
  ({ index }) =>
    replies[index];
export const never = () => new Promise<never>(() => {});

/** A model that follows `script`, over OpenAI's chat protocol. Every reply counts 900 tokens in and 100 out. */
export async function startModel(script: Script) {
  const requests: ModelRequest[] = [];
  const of = (member: string) => requests.filter((request) => request.member === member && !request.purpose);

  const server = createServer(async (incoming, response) => {
    if (incoming.url !== "/v1/chat/completions") return response.writeHead(404).end();
    // A client that is killed leaves half a body.
    const body = (await json(incoming).catch(() => null)) as ChatBody | null;
    if (!body) return response.destroy();

    const { headers } = incoming;
    const member = decodeURIComponent(String(headers["x-muster-member"] ?? ""));
    const purpose = headers["x-muster-purpose"] as string | undefined;
    const request = { member, purpose, headers, body, at: Date.now(), index: of(member).length, ...readable(body) };
    const serial = requests.push(request);
    const answer = await answerTo(request, script).catch((error) => httpError(400, {}, `The script threw: ${error}`));
    await transmit(answer, serial, body, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    /** A member's requests, without its compactions. */
    of,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function readable({ messages, tools = [] }: ChatBody) {
  const join = (some: ChatMessage[]) =>
    some
      .flatMap(({ content, tool_calls = [] }) => [
        ...(Array.isArray(content) ? content.map((part) => part.text) : [content]),
        ...tool_calls.map((each) => each.function.arguments),
      ])
      .filter(Boolean)
      .join("\n");
  const roles = messages.map((message) => message.role);
  const news = messages.slice(roles.lastIndexOf("assistant") + 1);
  return {
    step: roles.filter((role) => role === "assistant").length,
    tools: tools.map((tool) => tool.function.name),
    text: join(messages),
    news: join(news),
    results: join(news.filter((message) => message.role === "tool")),
  };
}

async function answerTo(request: ModelRequest, script: Script): Promise<Answer> {
  const lines = linesFor(request, script);
  let reply = await (Array.isArray(lines) ? lines[request.step] : lines);
  while (typeof reply === "function") reply = await reply(request);
  return reply ?? "The script has run out.";
}

function linesFor({ member, purpose }: ModelRequest, script: Script): Script[string] | undefined {
  if (purpose) return script[`#${purpose}`] ?? (() => "Some of the work is done.");
  if (Object.hasOwn(script, member)) return script[member];
  if (member.endsWith(".review")) return () => call("verdict", { accept: true, reason: "It meets the goal." });
  return script["*"];
}

async function transmit(answer: Answer, serial: number, body: ChatBody, response: ServerResponse) {
  const reply = typeof answer === "string" || Array.isArray(answer) || answer.kind !== "call" ? answer : [answer];
  const emit = (chunk: object) =>
    response.write(`data: ${JSON.stringify({ id: `chat-${serial}`, model: body.model, ...chunk })}\n\n`);
  const delta = (fields: object, finish_reason: string | null = null) =>
    emit({ choices: [{ index: 0, delta: fields, finish_reason }] });

  response.setHeader("content-type", "text/event-stream");
  if (typeof reply === "string") {
    delta({ role: "assistant", content: reply });
    delta({}, "stop");
  } else if (Array.isArray(reply)) {
    for (const [index, { name, args }] of reply.entries()) {
      const text = typeof args === "string" ? args : JSON.stringify(args);
      delta({
        tool_calls: [{ index, id: `c${serial}-${index}`, type: "function", function: { name, arguments: text } }],
      });
    }
    delta({}, "tool_calls");
  } else if (reply.kind === "slow") {
    for (const part of reply.parts) {
      if (part instanceof Promise) await part;
      else delta(typeof part === "string" ? { content: part } : { reasoning_content: part.reasoning });
    }
    delta({}, "stop");
  } else if (reply.kind === "cut") {
    delta({ role: "assistant", content: reply.text });
    return response.end();
  } else {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return response.end(JSON.stringify({ error: { message: reply.message } }));
  }
  if (body.stream_options?.include_usage) emit({ choices: [], usage: { prompt_tokens: 900, completion_tokens: 100 } });
  response.end("data: [DONE]\n\n");
}
