import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP, isIPv6, type Socket } from "node:net";
import { Agent, buildConnector, Client } from "undici";
import type { Standing } from "../gate/decision.js";
import { checkAddresses, hostOf, isNamed } from "../gate/hosts.js";
import { untilAborted } from "../tool.js";

export interface Network {
  resolve?(host: string): Promise<LookupAddress[]>;
  proxyFor?(url: URL): string | undefined;
}

/** Checks where a URL's host leads, and connects only there: a second lookup could give another answer. */
export async function dispatcherFor(url: URL, scope: Standing, signal: AbortSignal, network: Network): Promise<Agent> {
  const { resolve = (name) => lookup(name, { all: true }) } = network;
  const host = hostOf(url);
  const proxy = network.proxyFor?.(url);
  // A host that a rule names may be anywhere, so the proxy can resolve it. Behind some, nothing else can.
  if (proxy && isNamed(host, scope)) return tunnelling(new URL(proxy), host, signal);

  const family = isIP(host);
  const found = family ? [{ address: host, family }] : await untilAborted(resolve(host), signal);
  const addresses = found.map(({ address }) => address);
  await checkAddresses(host, addresses, scope);
  const preferred = addresses.find((address) => !isIPv6(address)) ?? (addresses[0] as string);
  if (proxy) return tunnelling(new URL(proxy), preferred, signal);
  return new Agent({ autoSelectFamily: true, connect: { lookup: (_host, _options, done) => done(null, found) } });
}

/** undici's `ProxyAgent` always gives the proxy the URL's own name. */
function tunnelling(proxy: URL, target: string, signal: AbortSignal): Agent {
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
  return new Agent({
    connect(options, done) {
      const isSecure = options.protocol === "https:";
      const path = `${isIPv6(target) ? `[${target}]` : target}:${options.port || (isSecure ? 443 : 80)}`;
      const headers = { host: path, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) };
      const client = new Client(proxy.origin);
      client
        .connect({ path, headers, signal })
        .then(({ statusCode, socket }) => {
          const httpSocket = socket as Socket;
          if (statusCode !== 200) {
            httpSocket.on("error", () => {}).destroy();
            throw new Error(`the proxy answered with HTTP status ${statusCode}`);
          }
          if (isSecure) buildConnector({})({ ...options, httpSocket }, done);
          else done(null, httpSocket);
        })
        .catch((error) => done(error, null))
        .finally(() => client.destroy());
    },
  });
}
