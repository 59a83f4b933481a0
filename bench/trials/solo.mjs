// One agent alone in a small git repository, reading a file and running `wc` in turn, over the chat protocol.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { median } from "../meter.mjs";
import { COMPLETE, sendReply } from "../model.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const STEPS = 30;
const GOAL = "Read each file and count its lines.";
const PATIENCE_MS = 300_000;

const fileOf = (step) => `file${step}.js`;
const linesOf = (step) => 60 + step;

/** How each agent is pointed at the model and started, what it calls a file's path, and how its model ends. */
const AGENTS = {
  muster: ({ baseUrl, flags = [] }) => ({
    command: [process.execPath, MAIN, "run", GOAL, ...flags],
    files: { "config.yaml": { model: "script/script", providers: { script: { api: "openai-chat", baseUrl } } } },
    end: COMPLETE,
  }),
  pi: ({ baseUrl, installed }) => ({
    command: [
      ...[process.execPath, join(installed, "@mariozechner/pi-coding-agent/dist/cli.js")],
      ...["--offline", "--no-session", "--model", "script/script", "--print", GOAL],
    ],
    files: {
      ".pi/agent/models.json": {
        providers: { script: { baseUrl, api: "openai-completions", apiKey: "dummy", models: [{ id: "script" }] } },
      },
    },
  }),
  opencode: ({ baseUrl, installed }) => ({
    // Its launcher needs an install script.
    command: [join(installed, `opencode-linux-${process.arch}/bin/opencode`), "run", GOAL],
    files: {
      ".config/opencode/opencode.json": {
        enabled_providers: ["script"],
        model: "script/script",
        provider: {
          script: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: baseUrl, apiKey: "dummy" },
            models: { script: { tool_call: true } },
          },
        },
      },
    },
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_PURE: "1",
      npm_config_offline: "true",
    },
    pathKey: "filePath",
    shellArgs: { description: "Counts lines" },
  }),
};

/** `installed` is the node_modules folder that holds pi and OpenCode. */
export async function job({ agent, dir, home, env, ...options }) {
  assert.deepEqual(
    Object.keys(networkInterfaces()),
    ["lo"],
    "The agents run only with no network: npm run bench -- solo",
  );
  makeRepository(dir, env);
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || !request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const raw = await text(request);
    const [at, body] = [performance.now(), JSON.parse(raw)];
    // OpenCode also asks for a title.
    if (!body.tools?.length) return sendReply(response, "A title");
    const step = requests.length;
    const read = { name: "read", args: { [setup.pathKey ?? "path"]: join(dir, fileOf(step)) } };
    const count = { name: "bash", args: { command: `wc -l ${fileOf(step)}`, ...setup.shellArgs } };
    sendReply(response, step < STEPS ? [read, count][step % 2] : (setup.end ?? "Done."), `call${step}`);
    requests.push({ at, answeredAt: performance.now(), bytes: Buffer.byteLength(raw), body });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const setup = AGENTS[agent]({ ...options, baseUrl: `http://127.0.0.1:${server.address().port}/v1` });
  for (const [path, content] of Object.entries(setup.files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), JSON.stringify(content));
  }

  async function run() {
    requests.length = 0;
    const [program, ...args] = setup.command;
    const start = performance.now();
    const settings = { cwd: dir, env: { ...env, ...setup.env }, timeout: PATIENCE_MS };
    const child = spawn(program, args, { ...settings, stdio: ["ignore", "pipe", "pipe"] });
    const [out, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    assert.deepEqual([code, requests.length], [0, STEPS + 1], `${agent} did not finish the job.\n${out}${errors}`);
    return figuresOf(requests, start);
  }
  // The first job in a home also sets up the agent's store and caches.
  const first = await run();
  return { ...(await run()), firstStartMs: first.startMs };
}

function makeRepository(dir, env) {
  for (let step = 0; step < STEPS; step++) {
    const lines = Array.from({ length: linesOf(step) }, (_, line) => `export const value${step}x${line} = ${line};\n`);
    writeFileSync(join(dir, fileOf(step)), lines.join(""));
  }
  const author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    [...author, "commit", "-qm", "Start"],
  ]) {
    execFileSync("git", args, { cwd: dir, env, stdio: "pipe" });
  }
}

function figuresOf(requests, start) {
  const steps = requests.slice(1).map(({ at, body }, step) => {
    const before = requests[step];
    const result = JSON.stringify(body.messages.findLast(({ role }) => role === "tool"));
    const expected = step % 2 ? `${linesOf(step)} ${fileOf(step)}` : `value${step}x${linesOf(step) - 1} `;
    assert(result.includes(expected), `Step ${step} gave ${result}`);
    const kept = [body.tools, body.messages.slice(0, before.body.messages.length)];
    return { ms: at - before.answeredAt, extends: isDeepStrictEqual(kept, [before.body.tools, before.body.messages]) };
  });
  const [readMs, shellMs] = [0, 1].map((kind) => median(steps.filter((_, n) => n % 2 === kind).map(({ ms }) => ms)));
  const rewritten = steps.filter((step) => !step.extends).length;
  return { rewritten, bytes: requests[0].bytes, startMs: requests[0].at - start, readMs, shellMs };
}
