import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import type { Peer } from "../../config/settings.js";
import type { OutboxRow } from "../../store/cluster-schema.js";
import type { Environment } from "../../types/json.js";

const PATIENCE_MS = 10_000;
/** No answer of Muster's to a message is longer. */
const MOST_CHARS = 20_000;
/** Refusals of the message itself. Any other, such as of the token, can be mended while the message waits. */
const FINAL = [400, 404, 409, 413, 422];

/** Resolves once the peer has the message, or to its reason for refusing it for good. Rejects if it may yet take it. */
export async function deliver(peer: Peer, env: Environment, message: OutboxRow): Promise<string | null> {
  const token = env[peer.tokenEnv]?.trim();
  if (!token) throw new Error(`${peer.tokenEnv} is not set`);
  const { status, type, body } = await send(peer, token, message);
  if (status === 201 && type === "application/json") return null;
  if (type !== "application/problem+json") throw new Error(`it answered ${status}, but not as Muster does`);
  const detail = String(JSON.parse(body).detail);
  if (FINAL.includes(status)) return detail;
  throw new Error(detail);
}

/** Follows no redirect, so nothing but the configured address is contacted. */
function send(
  { url = "http://localhost", socket }: Peer,
  token: string,
  { jobId, seq, sender, toMember, toJob, text }: OutboxRow,
): Promise<{ status: number; type: string | undefined; body: string }> {
  const target = new URL(`${url.replace(/\/+$/, "")}/api/v1/jobs/${toJob}/peer-messages`);
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "idempotency-key": `message-${jobId}-${seq}`,
  };
  const options = {
    method: "POST",
    headers,
    socketPath: socket,
    agent: false,
    signal: AbortSignal.timeout(PATIENCE_MS),
  };
  return new Promise((resolve, reject) => {
    const request = (target.protocol === "https:" ? secureRequest : plainRequest)(target, options, (response) => {
      let body = "";
      response.setEncoding("utf8").on("data", (chunk: string) => {
        body += chunk;
        if (body.length > MOST_CHARS) request.destroy(new Error("its answer is too long"));
      });
      const type = response.headers["content-type"]?.split(";")[0];
      response.on("error", reject).on("end", () => resolve({ status: response.statusCode ?? 0, type, body }));
    });
    request.on("error", reject).end(JSON.stringify({ from: { member: sender, job: jobId }, to: toMember, text }));
  });
}
