import type { MusterOptions } from "./api.js";
import type { Protocol, StartJob } from "./protocols/protocol.js";
import { createHost, type Host } from "./runtime/host.js";
import type { ForgeService } from "./runtime/pull-requests.js";

/** Every protocol by name. They are loaded when one is needed, which reading a job's status never does. */
async function loadProtocols(startJob: StartJob): Promise<Record<string, Protocol>> {
  const [
    { teamProtocol },
    { clientProtocol },
    { subagentProtocol, reviewProtocol },
    { attemptsProtocol },
    { squadProtocols },
  ] = await Promise.all([
    import("./protocols/team/protocol.js"),
    import("./protocols/client/dispatch.js"),
    import("./protocols/subagent/protocol.js"),
    import("./protocols/attempts/protocol.js"),
    import("./issues/protocols.js"),
  ]);
  return {
    team: teamProtocol,
    client: clientProtocol,
    subagent: subagentProtocol,
    review: reviewProtocol,
    attempts: attemptsProtocol,
    ...squadProtocols(startJob),
  };
}

async function loadForge(host: Host): Promise<ForgeService> {
  const [{ openForgeService }, { issueOwner }] = await Promise.all([
    import("./forge/service.js"),
    import("./issues/pulls/owner.js"),
  ]);
  return openForgeService(host, issueOwner(host));
}

/** Opens the store with all that Muster has. The library, the command line and the server all begin here. */
export function openHost(options: MusterOptions = {}): Promise<Host> {
  return createHost(options, loadProtocols, loadForge);
}
