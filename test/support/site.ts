import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A web site on loopback that closes with the test. `hits` has the host and path of each request. */
export async function startSite(answer: RequestListener) {
  const hits: string[] = [];
  const server = createServer((request, response) => {
    hits.push(`${request.headers.host?.replace(/:\d+$/, "")}${request.url}`);
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, hits, at: (host: string, path = "/") => `http://${host}:${port}${path}` };
}
