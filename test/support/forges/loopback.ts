import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A server until the test ends. Gives its origin. Whatever `answer` throws fails the test. */
export async function serve(answer: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const faults: unknown[] = [];
  const server = createServer(async (request, response) => {
    try {
      await answer(request, response);
    } catch (error) {
      // A client that was killed while it sent is no fault of the server's.
      if (error !== request.errored) faults.push(error);
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    if (faults.length > 0) throw faults[0];
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
