import { type DestinationStream, type Logger, pino } from "pino";
import { redactor } from "../config/environment.js";
import type { Host } from "../runtime/host.js";

/** One JSON object a line. Keys and the database's address are hidden wherever an error may have picked them up. */
export function openLog({ env, settings }: Host, to: DestinationStream | undefined, verbose = false): Logger {
  const level = verbose ? "debug" : "info";
  return pino({ enabled: to !== undefined, level, hooks: { streamWrite: redactor(env, settings) } }, to);
}
