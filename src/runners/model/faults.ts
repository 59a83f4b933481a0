import { RunFault } from "../runner.js";
import type { Target } from "./target.js";

/** A refusal that a different request can get past: one with less history, or without the reasoning in it. */
export class Rejection extends RunFault {
  constructor(
    message: string,
    readonly of: "size" | "reasoning",
    /** The context window, if the provider named it. */
    readonly window?: number,
  ) {
    super(message, { kind: "fail", code: of === "size" ? "context_overflow" : "model_error" });
  }
}

/** What the SDK's errors and the error events of the four protocols may carry. */
interface Reported {
  message?: string;
  statusCode?: number;
  code?: string | number;
  type?: string;
  isRetryable?: boolean;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
  cause?: Reported;
}

const TOO_LONG =
  /context.(length|window|size|limit)|(prompt|input) is too long|input token count.*exceeds|maximum (prompt|model) length|exceeded model token limit|reduce the length of/i;
const STATED_WINDOW = /(?:maximum (?:context|prompt) length is |tokens > |tokens allowed \(|"n_ctx": ?)(\d+)/;
const NO_CREDIT =
  /insufficient.(quota|balance|credits)|credit balance|billing_(error|hard_limit|not_active)|spend(ing)?.(limit|cap)|API usage limits/i;
/** Google says this of a limit for each minute too, but then names a time. */
const OVER_QUOTA = /exceeded your current quota/i;
const BAD_KEY = /api.key.(not valid|invalid|expired)|(invalid|incorrect).api.key|authentication_error/i;
const NO_MODEL =
  /model_not_found|(unknown|invalid|no such) model|not a valid model|model\b.{0,80}(not found|not exist)/i;
const BAD_REASONING = /bound to a different conversation|signature|encrypted.content|reasoning_(content|details)/i;
const NETWORK = /^(E[A-Z_]+|UND_ERR_\w+)$/;
const TRANSIENT = new Set([408, 409, 425, 429]);
/** Longer than anyone waits, and short enough to be added to a date. */
const LONGEST_WAIT_MS = 1e13;

/** Says what a failed call means for the run. `streaming`: the provider had accepted the request. */
export function faultOf(error: unknown, target: Target, streaming: boolean): RunFault {
  const reported: Reported = typeof error === "object" && error !== null ? error : { message: String(error) };
  const status = statusOf(reported);
  const all = [reported.message, reported.code, reported.type, reported.responseBody].join(" ");
  const afterMs = waitOf(reported);
  const name = `${target.provider}/${target.id}`;
  const said = `${status ? `HTTP ${status}: ` : ""}${printable(reported.message || reported.responseBody || "no reason given", target)}`;
  const forPerson = (what: string, remedy: string): RunFault =>
    new RunFault(`${what} (${said}). ${remedy}, then resume the job.`, { kind: "person" });

  if (status === 402 || NO_CREDIT.test(all) || (OVER_QUOTA.test(all) && afterMs === undefined)) {
    return forPerson(`The account for ${name} is out of credit or quota`, "Add credit or raise its limit");
  }
  if (status !== 429 && (status === 413 || TOO_LONG.test(all))) {
    const window = Number(STATED_WINDOW.exec(all)?.[1]) || undefined;
    return new Rejection(`The request is too long for ${name} (${said}).`, "size", window);
  }
  if (all.includes("unexpected redirect")) return forPerson(`${name} has moved`, "Correct the provider's baseUrl");
  const transient = status ? status >= 500 || TRANSIENT.has(status) : streaming || isNetwork(reported);
  if (status === 401 || status === 403 || ((status ?? 400) === 400 && BAD_KEY.test(all))) {
    const remedy = target.key ? `Check ${target.key.variable}` : "Give the provider a key that works";
    return forPerson(`${name} refused the key`, remedy);
  }
  if (transient) return new RunFault(`${name} is not answering (${said}).`, { kind: "retry", afterMs });
  if (status === 404 || NO_MODEL.test(all)) {
    return forPerson(`${name} was not found`, "Check the model's id and the provider's baseUrl");
  }
  const message = `${name} refused the request (${said}).`;
  if (BAD_REASONING.test(all)) return new Rejection(message, "reasoning");
  return new RunFault(message, { kind: "fail", code: "model_error" });
}

/** An error in mid-stream has no status of its own, but may name one. */
function statusOf({ statusCode, code, type }: Reported): number | undefined {
  const named = [statusCode, Number(code)].find((status) => status !== undefined && status >= 400 && status < 600);
  return named ?? (type === "invalid_request_error" ? 400 : undefined);
}

function isNetwork({ isRetryable, statusCode, code, cause }: Reported): boolean {
  return Boolean(isRetryable || statusCode === 200 || NETWORK.test(String(code)) || (cause && isNetwork(cause)));
}

function waitOf({ responseHeaders: headers = {}, responseBody = "" }: Reported): number | undefined {
  const after = headers["retry-after"] ?? "";
  const wait = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    // Measured against the provider's own clock, where it gives one.
    /^\d+(\.\d+)?$/.test(after)
      ? Number(after) * 1000
      : Date.parse(after) - (Date.parse(headers.date ?? "") || Date.now()),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(responseBody)?.[1]) * 1000,
  ].find((ms) => ms >= 0);
  return wait === undefined ? undefined : Math.min(Math.ceil(wait), LONGEST_WAIT_MS);
}

/** Providers and proxies quote keys, and `fetch` quotes addresses with their passwords. */
function printable(text: string, { key }: Target): string {
  return (key ? text.replaceAll(key.value, "[key]") : text)
    .replace(/\b(sk-|AIza)[\w*-]{8,}/g, "[key]")
    .replace(/\/\/[^\s/]+@/g, "//")
    .replace(/\s+/g, " ")
    .slice(0, 500)
    .replace(/[. ]+$/, "");
}
