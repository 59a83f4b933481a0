// A new worktree of a project with Muster's own dependencies, beside `npm ci` there.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { COMPLETE, sendReply } from "../model.mjs";

const own = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const COUNT = "find node_modules -type f | wc -l";

/** `cache` is npm's, which installing Muster has filled. */
export async function preparation({ dir, home, env, cache }) {
  const sh = (command) => execFileSync("sh", ["-c", command], { cwd: dir, env: { ...env, npm_config_cache: cache } });
  for (const name of ["package.json", "package-lock.json"]) copyFileSync(own(name), join(dir, name));
  writeFileSync(join(dir, ".gitignore"), "node_modules/\n");
  sh("git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.com commit -qm Start");
  let start = performance.now();
  sh("npm ci --offline --ignore-scripts --no-audit --no-fund --loglevel=error");
  const npmMs = performance.now() - start;
  const files = Number(sh(COUNT));
  assert.ok(files >= 30_000, `${files} files`);

  const requests = [];
  const server = createServer(async (request, response) => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    requests.push({ at: performance.now(), body: await json(request) });
    const probe = { name: "bash", args: { command: `node -e 'require("zod")' && ${COUNT}` } };
    sendReply(response, requests.length === 1 ? probe : COMPLETE, `call${requests.length}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const providers = { script: { api: "openai-chat", baseUrl: `http://127.0.0.1:${server.address().port}/v1` } };
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "script/script", providers }));

  start = performance.now();
  const args = [own("dist/cli/main.js"), "run", "Look.", "--isolation", "worktree"];
  await promisify(execFile)(process.execPath, args, { cwd: dir, env });
  assert.equal(Number(requests[1].body.messages.at(-1).content), files);
  return { readyMs: requests[0].at - start, npmMs, files };
}
