import { realpathSync } from "node:fs";
import type { Server as Listener } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { DestinationStream } from "pino";
import type { MusterOptions } from "../api.js";
import { openHost } from "../open.js";
import { registerProject } from "../people/projects.js";
import { forgetServer, recordServer } from "../people/servers.js";
import { issueToken, LIFETIME_MS } from "../people/tokens.js";
import { type Actor, ensureWorkspace } from "../people/users.js";
import type { JobRequest } from "../protocols/protocol.js";
import type { Host } from "../runtime/host.js";
import { sendNotifications } from "../runtime/webhooks/sender.js";
import type { Session } from "../store/store.js";
import { messageOf } from "../types/refusal.js";
import { scheduleAutopilots } from "./autopilot-timers.js";
import { createHttpApp, listenOnPort, listenOnSocket } from "./http.js";
import { createMetrics } from "./metrics.js";
import { refusingInOutage } from "./outage.js";
import { loginUrl } from "./people/login.js";
import { Changes } from "./streams.js";
import { DRAIN_MS, openLog, serveJobs } from "./worker.js";

interface ServerOptions extends Omit<MusterOptions, "dir"> {
  /** The projects to register. */
  dirs: string[];
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: any that is free. */
  port?: number;
  socket?: string;
  publicUrl?: URL;
  workspace?: string;
  /** Default: no log. */
  logTo?: DestinationStream;
  verbose?: boolean;
}

export interface Server {
  url: string;
  /** Makes a token of the workspace's first owner, which expires. */
  token(): Promise<string>;
  /** Makes a link that signs one browser in as that owner. */
  loginUrl(): Promise<string>;
  /** Takes no more connections, and lets runs stop at a step boundary and release their leases. */
  close(): Promise<void>;
}

async function register(session: Session, { dirs, workspace }: ServerOptions): Promise<Actor> {
  const owner = await ensureWorkspace(session, workspace);
  for (const dir of dirs) await registerProject(session, owner.workspaceId, realpathSync(dir));
  return owner;
}

/** The HTTP API, the web app and a worker, in this process. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { host: hostname = "127.0.0.1", port = 0, socket, publicUrl } = options;
  const host = await openHost({ ...options, dir: options.dirs[0] });
  const { store } = host.kernel;
  const log = openLog(host, options.logTo, options.verbose);
  const changes = new Changes(host.kernel);
  const site = { hostname, publicUrl };
  const http = { host, site, changes, log, metrics: createMetrics(store) };
  const listeners: Listener[] = [];
  const stops = [() => changes.close()];

  async function close(): Promise<void> {
    for (const listener of listeners) listener.close();
    for (const stop of stops) stop();
    // A store that is away must not hold up the drain. A row that stays is replaced by the next start.
    const address = host.serverUrl;
    if (address) store.write((session) => forgetServer(session, address)).catch(() => {});
    await host.close({ drainMs: DRAIN_MS });
    for (const listener of listeners) listener.closeAllConnections();
  }

  try {
    const listener = await listenOnPort(refusingInOutage(store, createHttpApp(http, "network")), hostname, port);
    listeners.push(listener);
    if (socket) listeners.push(await listenOnSocket(refusingInOutage(store, createHttpApp(http, "socket")), socket));
    const owner = await store.write((session) => register(session, options));
    const url = `http://${isIPv6(hostname) ? `[${hostname}]` : hostname}:${(listener.address() as AddressInfo).port}`;
    host.serverUrl = url;
    const publicAddress = publicUrl?.origin ?? null;
    await store.write((session) => recordServer(session, { ...owner, address: url, publicAddress }));
    await sendNotifications(host, { workspaceId: owner.workspaceId, site: publicUrl ?? url, log });
    await serveJobs(host);
    stops.push(scheduleAutopilots(host, log, (workspaceId) => changes.note(workspaceId)));

    const issue = async (kind: "api" | "login", lifetimeMs?: number): Promise<string> => {
      const { secret } = await store.write(async (session) => {
        // Whoever was the first owner at the start may have been disabled since.
        return issueToken(session, await ensureWorkspace(session, options.workspace), kind, "muster serve", lifetimeMs);
      });
      changes.note(owner.workspaceId);
      return secret;
    };
    log.info({ url, socket }, "serving");
    for (const dir of options.dirs) {
      const obstacle = await obstacleIn(host, dir);
      if (obstacle) log.warn({ dir }, `No job can start in this project yet. ${obstacle}`);
      const forIssues = obstacle ? null : await obstacleIn(host, dir, { isAsked: false, isNew: false });
      if (forIssues) log.warn({ dir }, `pullRequests is on, so no job can start on an issue yet. ${forIssues}`);
    }
    return {
      url,
      token: () => issue("api", LIFETIME_MS.printed),
      loginUrl: async () => loginUrl(publicAddress ?? url, await issue("login")),
      close() {
        log.info("draining");
        return close();
      },
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Why no job could start in this project now, if none could. The operator learns it before the first caller does. */
async function obstacleIn(host: Host, dir: string, sharesPull?: JobRequest["sharesPull"]): Promise<string | null> {
  const { draftJob } = await import("../runtime/start.js");
  // A draft that is never created writes nothing.
  return draftJob(host, { dir, goal: "Any goal.", sharesPull }).then(() => null, messageOf);
}
