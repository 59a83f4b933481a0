import { CLIENT_PROTOCOL } from "../kernel/commands/client.js";
import type { Protocol, StartJob } from "../protocols/protocol.js";
import { squadProtocols } from "../protocols/squad/protocols.js";
import { reviewProtocol, subagentProtocol } from "../protocols/subagent/protocol.js";
import { teamProtocol } from "../protocols/team/protocol.js";
import type { JobRow, MemberRow } from "../store/schema.js";

export type ProtocolOf = (job: Pick<JobRow, "setup">, role: MemberRow["role"]) => Protocol;

/** A job names the protocol of its lead. What every other member follows comes with its role. */
export function protocolsWith(startJob: StartJob): ProtocolOf {
  const byName: Record<string, Protocol> = {
    team: teamProtocol,
    [CLIENT_PROTOCOL]: teamProtocol,
    ...squadProtocols(startJob),
  };
  const byRole = { teammate: teamProtocol, subagent: subagentProtocol, reviewer: reviewProtocol };
  return ({ setup }, role) => {
    const protocol = role === "lead" ? byName[setup.protocol] : byRole[role];
    if (!protocol) throw new Error(`This Muster does not know the protocol "${setup.protocol}".`);
    return protocol;
  };
}
