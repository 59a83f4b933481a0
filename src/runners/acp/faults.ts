import { RequestError } from "@agentclientprotocol/sdk";
import { RunFault } from "../runner.js";
import type { Preset } from "./presets.js";

const AUTH_REQUIRED = -32000;
// Agents pass a provider's error on as prose, so its wording is all there is to go by.
const SIGNED_OUT = /\b401\b|unauthori[sz]ed|authenticat|not logged in|\/login|api[ _-]key|invalid credential/i;
const SPENT = /\b402\b|usage ?limit|hit your .*limit|credit balance|billing|insufficient.quota/i;
const TRANSIENT = /\b(429|50[0234]|529)\b|rate.?limit|overloaded|ECONNRESET|ECONNREFUSED|stream disconnected/i;

export function failure(code: string, message: string): RunFault {
  return new RunFault(message, { kind: "fail", code });
}

/** Whether the agent answered with an error that neither time nor a person is known to mend. */
export function isAgentError(error: unknown): boolean {
  return error instanceof RunFault && error.remedy.kind === "fail" && error.remedy.code === "agent_error";
}

/** A message may be shown on one line, so it quotes any command that it names. */
export function pause(message: string): RunFault {
  return new RunFault(`${message} Then resume the job.`, { kind: "person" });
}

export function missing({ title, command: [program], install }: Preset): RunFault {
  if (!program) return failure("agent_missing", `${title} has no command. Add "command: [program, argument]".`);
  const remedy = install ? `To install it, run "${install}".` : "Install it, or put it on PATH.";
  return pause(`${title} cannot start: Muster runs it as "${program}", which was not found. ${remedy}`);
}

/** Turns an agent's error answer into a fault. Any other error is returned as it is. */
export function faultOf(preset: Preset, error: unknown): unknown {
  if (!(error instanceof RequestError)) return error;
  const text = error.data === undefined ? error.message : `${error.message} ${JSON.stringify(error.data)}`;
  if (error.code === AUTH_REQUIRED) return signedOut(preset, text);
  // Gemini CLI uses the HTTP status as the code.
  return reported(preset, error.code > 0 ? `${error.code} ${text}` : text);
}

export function reported(preset: Preset, said: string): RunFault {
  const text = said.trim().slice(0, 2000);
  if (SPENT.test(text)) return pause(`${preset.title} has used up its plan or credit (${text}). Wait, or add to it.`);
  if (SIGNED_OUT.test(text)) return signedOut(preset, text);
  const message = `${preset.title} reported an error: ${text}`;
  return TRANSIENT.test(text) ? new RunFault(message, { kind: "retry" }) : failure("agent_error", message);
}

function signedOut({ title, signIn, command }: Preset, text: string): RunFault {
  const remedy = signIn ? `To sign in, run "${signIn}".` : `Sign in to "${command[0]}".`;
  return pause(`${title} is not signed in (${text}). ${remedy}`);
}
