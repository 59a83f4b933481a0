// An agent's shell steps in a generated repository, beside `git status` there.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { median } from "../meter.mjs";
import { COMPLETE, sendReply } from "../model.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const STEPS = 16;
const IN_FOLDER = 20;

const pathOf = (n) => `p${Math.floor(n / 2000)}/d${Math.floor(n / IN_FOLDER)}/f${n}.txt`;

export async function shellSteps({ dir, home, env, files }) {
  const git = (...args) => execFileSync("git", ["-c", "gc.auto=0", ...args], { cwd: dir, env });
  for (let n = 0; n < files; n++) {
    if (n % IN_FOLDER === 0) mkdirSync(join(dir, pathOf(n), ".."), { recursive: true });
    writeFileSync(join(dir, pathOf(n)), `file ${n}\n`.repeat(80));
  }
  writeFileSync(join(dir, ".gitignore"), "node_modules/\n*.log\n.env\n");
  // Git reads again whatever is as new as its index.
  await sleep(2000);
  git("init", "-q");
  git("-c", "core.bigFileThreshold=1", "add", "-A");
  git("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start");
  const statusMs = () => {
    const start = performance.now();
    git("status", "--porcelain");
    return performance.now() - start;
  };

  const commands = [(n) => `wc -l ${pathOf(n)}`, (n) => `echo more >> ${pathOf(n)}`, (n) => `echo new > new${n}.txt`];
  const times = [];
  let answeredAt;
  const server = createServer(async (request, response) => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    await text(request);
    if (answeredAt) times.push(performance.now() - answeredAt);
    const step = times.length;
    sendReply(
      response,
      step < STEPS ? { name: "bash", args: { command: commands[step % 3](step) } } : COMPLETE,
      `call${step}`,
    );
    answeredAt = performance.now();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const providers = { script: { api: "openai-chat", baseUrl: `http://127.0.0.1:${server.address().port}/v1` } };
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "script/script", providers }));

  const muster = async (...args) =>
    (await promisify(execFile)(process.execPath, [MAIN, ...args], { cwd: dir, env })).stdout;
  const job = async () => {
    [times.length, answeredAt] = [0, undefined];
    await muster("run", "Run some commands.");
    assert.equal(JSON.parse(await muster("diff", "--json")).paths.length, 10);
    await muster("undo");
    return [...times];
  };
  const [firstEverMs] = await job();
  const before = Array.from({ length: 5 }, statusMs);
  const [firstMs, ...later] = await job();
  const gitMs = median([...before, ...Array.from({ length: 6 }, statusMs)]);
  return { stepMs: median(later), slowestMs: Math.max(...later), firstMs, firstEverMs, gitMs };
}
