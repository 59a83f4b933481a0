import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { NodeId } from "../../store/cluster-schema.js";
import type { MemberRow } from "../../store/schema.js";
import { untilAborted } from "../../tools/tool.js";
import { afterAwake } from "../../types/timer.js";
import { memberFolder } from "../../workspace/paths.js";
import { endGroup } from "../../workspace/process.js";
import type { Context } from "../context.js";
import { invite, type Link, type Orders } from "./link.js";
import type { Pane, Terminal } from "./terminal.js";

const PROGRAM = fileURLToPath(new URL("../../cli/pane/main.js", import.meta.url));
/** Node reads these only as it starts, so they cannot wait for the link. */
const READ_AT_START = ["NODE_OPTIONS", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "LD_LIBRARY_PATH", "TZ"];
const STARTING_MS = 60_000;
const PARKING_MS = 10_000;

/** A member's process in its pane, ready for runs. */
export interface PaneProcess {
  node: NodeId;
  directions: string | undefined;
  /** Resolves once the process and its pane have gone, for whatever reason. */
  gone: Promise<void>;
  /** Has it park its run and leave. */
  dismiss(): Promise<void>;
}

export async function launch(
  context: Context,
  open: Terminal["open"],
  member: MemberRow,
  cancelled: AbortSignal,
): Promise<PaneProcess> {
  const { dir, home, env } = context;
  const { model, approve, trust } = context.options;
  const orders: Orders = {
    options: { dir, home, env, model, approve, trust },
    jobId: member.jobId,
    member: member.name,
  };
  const early = READ_AT_START.flatMap((name) => (env[name] ? [`${name}=${env[name]}`] : []));
  const { ticket, accepted, withdraw } = await invite(memberFolder(home, member.jobId, member.id));
  const late = new AbortController();
  const cancel = afterAwake(STARTING_MS, () => late.abort(new Error("Its process did not start.")));
  const signal = AbortSignal.any([cancelled, late.signal]);
  let pane: Pane | undefined;
  try {
    pane = await open(["/usr/bin/env", "-i", ...early, process.execPath, PROGRAM, ticket]);
    const link = await untilAborted(accepted, signal);
    link.send(orders);
    const answer = await untilAborted(link.next<NodeId | string>(), signal);
    if (typeof answer !== "object") throw new Error(answer ?? "Its process ended as it started.");
    return paneProcess(link, answer, pane);
  } catch (error) {
    void accepted.then(({ socket }) => socket.destroy());
    await pane?.close?.();
    throw error;
  } finally {
    cancel();
    withdraw();
  }
}

function paneProcess(link: Link, node: NodeId, pane: Pane): PaneProcess {
  const { socket } = link;
  // An idle pane must not keep a program alive that has nothing else to do.
  socket.unref();
  const gone = link.next().then(async () => {
    await endGroup(node);
    await pane.close?.();
  });
  return {
    node,
    directions: pane.directions,
    gone,
    async dismiss() {
      socket.ref().end();
      await Promise.race([gone, sleep(PARKING_MS, undefined, { ref: false })]);
      socket.destroy();
      await gone;
    },
  };
}
