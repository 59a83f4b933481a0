// The real servers that scripts/test-local.sh installs, for its tests and for the benchmark.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const LOCAL = fileURLToPath(new URL("../../.cache/local", import.meta.url));
const GGUF = join(LOCAL, "model.gguf");
const ENV = {
  PATH: `${LOCAL}/llama.cpp/bin:${LOCAL}/ollama/bin:/usr/bin:/bin`,
  HOME: LOCAL,
  OMP_NUM_THREADS: "1",
  OLLAMA_NO_CLOUD: "1",
};

export const TEMPLATES = {
  qwen3: "Qwen-Qwen3-0.6B",
  qwen3Coder: "Qwen3-Coder",
  ministral: "mistralai-Ministral-3-14B-Reasoning-2512",
  nemo: "mistralai-Mistral-Nemo-Instruct-2407",
  gptOss: "openai-gpt-oss-120b",
};

export const isInstalled = () => existsSync(GGUF);

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Starts a server on a free port, and waits until `path` answers. */
async function start(program, optionsFor, path) {
  const holder = createServer();
  const port = await listen(holder);
  await new Promise((resolve) => holder.close(resolve));
  const { args, env } = optionsFor(port);
  const child = spawn(program, args, { env: { ...ENV, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  const [log, closed] = [text(child.stderr), once(child, "close")];
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url + path).catch(() => null))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${program} ended:\n${await log}`);
    await sleep(100);
  }
  return {
    url,
    async stop() {
      child.kill();
      await closed;
    },
  };
}

/** Without a `template` the model's own applies, which knows no tools. */
export function startLlama({ template, window = 8192 } = {}) {
  const flags = ["--model", GGUF, "--ctx-size", window, "--parallel", 1, "--threads", 1, "--seed", 1, "--jinja"];
  if (template) flags.push("--chat-template-file", join(LOCAL, "templates", `${template}.jinja`));
  return start("llama-server", (port) => ({ args: [...flags, "--port", port].map(String) }), "/health");
}

export function startOllama() {
  return start("ollama", (port) => ({ args: ["serve"], env: { OLLAMA_HOST: `127.0.0.1:${port}` } }), "/api/version");
}

/** Token 2 ends this model's reply. Under gpt-oss's template, the server could parse no other that it would write. */
const ENDS_AT_ONCE = { max_tokens: 1, logit_bias: [[2, 100]] };

/**
 * Stands between Muster and a server, since the model is too small to make a call. The server reads every request
 * and writes one token. If it refuses, Muster gets the refusal, and otherwise the next of `replies`.
 */
export async function startRelay(upstream, replies) {
  const steps = [];
  const refusals = [];
  const server = createServer(async (request, response) => {
    const { url, method } = request;
    const sent = await text(request);
    const native = url === "/api/chat";
    const body = (native || url.endsWith("/chat/completions")) && JSON.parse(sent);
    const short = body && (native ? { options: { ...body.options, num_predict: 1 } } : ENDS_AT_ONCE);
    const answer = await fetch(upstream + url, {
      method,
      body: body ? JSON.stringify({ ...body, ...short }) : sent || undefined,
    });
    const said = await answer.text();
    if (!body || !answer.ok || said.includes('{"error"')) {
      if (body) refusals.push(said);
      return response.writeHead(answer.status).end(said);
    }
    const last = JSON.parse(said.match(/\{.*\}/g).at(-1));
    const tokens = last.usage?.prompt_tokens ?? last.prompt_eval_count;
    const reply = replies[steps.push({ tokens, evaluated: last.timings?.prompt_n }) - 1];
    response.end(native ? nativeReply(reply, last) : chatReply(reply, last));
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  return { url, steps, refusals, stop: () => server.close().closeAllConnections() };
}

const THOUGHT = "This is the next thing to do.";

/** A reply is text, or a list of calls. Their ids have the form that llama-server gives them. */
function chatReply(reply, { usage }) {
  const isText = typeof reply === "string";
  const call = ({ name, args }, index) => ({
    index,
    id: `${usage.prompt_tokens}${index}`.padStart(32, "c"),
    function: { name, arguments: JSON.stringify(args) },
  });
  const delta = { reasoning_content: THOUGHT, ...(isText ? { content: reply } : { tool_calls: reply.map(call) }) };
  const chunk = { choices: [{ delta, finish_reason: isText ? "stop" : "tool_calls" }], usage };
  return `data: ${JSON.stringify(chunk)}\n\n`;
}

function nativeReply(reply, last) {
  const call = ({ name, args }) => ({ function: { name, arguments: args } });
  const message = typeof reply === "string" ? { content: reply } : { tool_calls: reply.map(call) };
  return JSON.stringify({ ...last, done_reason: "stop", message: { thinking: THOUGHT, ...message } });
}

/** Ollama gives a model tools only if its template shows them. */
const TOOL_TEMPLATE = `{{ if .Tools }}<|im_start|>system
Tools:{{ range .Tools }}
{{ .Function }}{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

/** Ollama converts the weights to GGUF, and llama.cpp then shrinks that to eight bits for both. */
async function convert() {
  const { url, stop } = await startOllama();
  const run = (program, ...args) => promisify(execFile)(program, args, { env: { ...ENV, OLLAMA_HOST: url } });
  const [file, small] = [join(LOCAL, "Modelfile"), join(LOCAL, "q8.gguf")];
  const create = (name, from, more = "") => {
    writeFileSync(file, `FROM ${from}\nPARAMETER num_thread 1\nPARAMETER seed 1\n${more}`);
    return run("ollama", "create", name, "--file", file);
  };
  try {
    await create("plain", "./model");
    const [, weights] = /^FROM (.*)/m.exec((await run("ollama", "show", "plain", "--modelfile")).stdout);
    await run("llama-quantize", weights, small, "Q8_0", "1");
    await create("tools", "./q8.gguf", `PARAMETER stop <|im_end|>\nTEMPLATE """${TOOL_TEMPLATE}"""`);
    renameSync(small, GGUF);
  } finally {
    await stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  if (process.argv[2] === "convert") await convert();
  else console.log(Object.values(TEMPLATES).join("\n"));
}
