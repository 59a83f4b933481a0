import type { Protocol, StartJob } from "../protocol.js";

/** The protocols of jobs on issues, by the name that a job's request gives. */
export function squadProtocols(_startJob: StartJob): Record<string, Protocol> {
  return {};
}
