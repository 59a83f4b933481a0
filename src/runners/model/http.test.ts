import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshProject } from "../../../test/support/folders.js";
import { memoryRun } from "../../../test/support/model-run.js";
import { eventsOf, sse } from "../../../test/support/model-wires.js";
import type { Environment } from "../../types/json.js";
import { proxyFor } from "./http.js";
import { modelRunner } from "./runner.js";

const P = "http://proxy.invalid:3128";

test.each<[string, Environment, string | undefined]>([
  ["https://a.invalid", {}, undefined],
  ["https://a.invalid", { HTTPS_PROXY: P }, P],
  ["https://a.invalid", { https_proxy: "proxy.invalid:3128", HTTP_PROXY: "http://other.invalid" }, P],
  ["https://a.invalid", { HTTPS_PROXY: "", http_proxy: P }, P],
  ["http://a.invalid", { HTTPS_PROXY: P }, undefined],
  ["http://localhost:8080", { HTTP_PROXY: P }, undefined],
  ["http://127.0.0.2", { HTTP_PROXY: P }, undefined],
  ["http://[::1]:1", { HTTP_PROXY: P }, undefined],
  ["https://a.invalid", { HTTPS_PROXY: P, NO_PROXY: "*" }, undefined],
  ["https://b.a.invalid", { HTTPS_PROXY: P, no_proxy: "x, A.invalid" }, undefined],
  ["https://b.a.invalid", { HTTPS_PROXY: P, NO_PROXY: "*.a.invalid:443" }, undefined],
  ["https://ba.invalid", { HTTPS_PROXY: P, NO_PROXY: "a.invalid,ba.invalid:80," }, P],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)).toBe(proxy);
});

async function listening(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

function runAt(baseUrl: string, env: Environment) {
  const { run, only } = memoryRun();
  const settings = { providers: { p: { api: "anthropic" as const, baseUrl } }, prices: {} };
  return modelRunner({ model: "p/m", settings, env })
    .run(run)
    .then(
      () => only("step.reply"),
      (error) => error,
    );
}

test("a request goes to the proxy, with the proxy's password", async () => {
  const seen: unknown[] = [];
  const proxy = createServer(({ url, headers }, response) => {
    seen.push(url, headers["proxy-authorization"]);
    response.end(sse(eventsOf.anthropic({ text: "Done." })));
  });
  const env = { HTTP_PROXY: `http://me:dummy@127.0.0.1:${await listening(proxy)}` };

  expect(await runAt("http://model.invalid/v1", env)).toMatchObject([{ parts: [{ text: "Done." }] }]);
  expect(seen).toEqual(["http://model.invalid/v1/messages", `Basic ${btoa("me:dummy")}`]);
});

test.each([
  ["https", 407, "person"],
  ["https", 403, "person"],
  ["http", 407, "person"],
  ["https", 502, "retry"],
])("a proxy that answers a request for %s with %i means: %s", async (scheme, status, kind) => {
  const proxy = createServer((_, response) => response.writeHead(status).end());
  proxy.on("connect", (_, socket) => socket.end(`HTTP/1.1 ${status} No\r\n\r\n`));
  const url = `http://127.0.0.1:${await listening(proxy)}`;

  expect(await runAt(`${scheme}://model.invalid/v1`, { HTTP_PROXY: url })).toMatchObject({
    remedy: { kind },
    message: expect.stringMatching(new RegExp(`${status}${kind === "person" ? ".*HTTPS_PROXY" : ""}`)),
  });
});

test("a proxy that is no HTTP address is named, without its password", async () => {
  expect(await runAt("https://model.invalid", { HTTPS_PROXY: "socks5://me:dummy@proxy.invalid" })).toMatchObject({
    remedy: { kind: "person" },
    message: "HTTPS_PROXY is not an HTTP proxy's address. Set it as http://HOST:PORT.",
  });
});

test("a certificate that nobody vouches for pauses the job, directly and through a tunnel", async () => {
  const pem = join(freshProject({}).top, "both.pem");
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=model.invalid".split(" ");
  execFileSync("openssl", [...args, "-keyout", pem, "-out", pem], { env: { PATH: process.env.PATH }, stdio: "pipe" });
  const port = await listening(createTlsServer({ key: readFileSync(pem), cert: readFileSync(pem) }));
  const proxy = createServer().on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  const env = { HTTPS_PROXY: `http://127.0.0.1:${await listening(proxy)}` };

  for (const url of [`https://127.0.0.1:${port}`, "https://model.invalid"]) {
    expect(await runAt(url, env)).toMatchObject({
      remedy: { kind: "person" },
      message: expect.stringMatching(/self.signed certificate.*NODE_EXTRA_CA_CERTS/),
    });
  }
});
