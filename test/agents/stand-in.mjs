// A small agent that speaks the Agent Client Protocol and follows a script: `stand-in.mjs FOLDER`.
// FOLDER/script.json holds its traits and a list of actions for each prompt. It logs to FOLDER/log.jsonl.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const folder = process.argv[2];
const script = JSON.parse(readFileSync(join(folder, "script.json"), "utf8"));
const log = (entry) => appendFileSync(join(folder, "log.jsonl"), `${JSON.stringify(entry)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (fields) => send({ method: "session/update", params: { sessionId: "s", update: fields } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const answers = new Map();
let server;

const actions = {
  say,
  update,
  print: (text) => process.stdout.write(text),
  write: ([path, content]) => writeFileSync(path, content),
  sleep: (ms) => sleep(ms),
  hang: () => new Promise(() => setInterval(() => {}, 1000)),
  error: (error) => Promise.reject(error),
  exit(code) {
    process.stderr.write("The stand-in fell over.\n", () => process.exit(code));
    return actions.hang();
  },
  together: (lists) => Promise.all(lists.map(perform)),
  async until(file) {
    while (!existsSync(join(folder, file))) await sleep(20);
  },
  /** Like a real agent's shell, it leads a process group of its own. */
  shell() {
    update({ sessionUpdate: "tool_call", toolCallId: "shell", title: "sleep 600", kind: "execute" });
    log({ type: "shell", pid: spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid });
  },
  async ask(toolCall) {
    const id = `ask-${answers.size}`;
    const kinds = ["allow_always", "reject_once", "allow_once"];
    const options = kinds.map((kind) => ({ kind, name: kind, optionId: `option ${kind}` }));
    const params = { sessionId: "s", toolCall: { toolCallId: id, ...toolCall }, options };
    send({ id, method: "session/request_permission", params });
    const { outcome } = await new Promise((resolve) => answers.set(id, resolve));
    log({ type: "answer", text: outcome.optionId ?? outcome.outcome });
  },
  async call([name, args]) {
    const response = await fetch(server.url, {
      method: "POST",
      headers: {
        authorization: server.headers[0].value,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });
    const { result } = JSON.parse(/^data: (.*)$/m.exec(await response.text())[1]);
    log({ type: "result", text: result.content[0].text, images: result.content.slice(1) });
  },
};

async function perform(list = []) {
  for (const action of list) for (const [name, value] of Object.entries(action)) await actions[name]?.(value);
}

function open(type, { mcpServers }) {
  server = mcpServers[0];
  log({ type, url: server.url, token: server.headers[0].value });
  return { sessionId: "s" };
}

const methods = {
  async initialize() {
    log({ type: "start", pid: process.pid, env: process.env });
    await perform(script.start);
    const agentCapabilities = {
      mcpCapabilities: { http: !script.noHttp },
      promptCapabilities: { image: Boolean(script.images) },
      loadSession: Boolean(script.load),
    };
    return { protocolVersion: 1, agentCapabilities, _meta: { steering: { supported: Boolean(script.steering) } } };
  },
  "session/new": (params) => open("new", params),
  "session/load"(params) {
    if (script.load === "lost") throw { code: -32002, message: "No such session" };
    say("Replayed history");
    return open("load", params);
  },
  "_session/steering"({ prompt }) {
    log({ type: "steering", text: prompt[0].text, images: prompt.slice(1) });
    return { outcome: script.steering };
  },
  "session/cancel": () => log({ type: "cancel" }),
  async "session/prompt"({ prompt }) {
    const earlier = readFileSync(join(folder, "log.jsonl"), "utf8").match(/^{"type":"prompt"/gm)?.length ?? 0;
    log({ type: "prompt", text: prompt[0].text, images: prompt.slice(1) });
    await perform(script.turns?.[earlier]);
    return { stopReason: "end_turn", usage: { inputTokens: 90, outputTokens: 10, totalTokens: 100 } };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return answers.get(id)(result);
  try {
    const answer = await methods[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch ({ code = -32603, message }) {
    send({ id, error: { code, message } });
  }
});
