import { RunFault } from "../runner.js";
import { printable, type Reported, textOf } from "./error-text.js";
import type { Target } from "./target.js";

/** A refusal that a different request can get past: one with less history, no reasoning, or alternating roles. */
export class Rejection extends RunFault {
  constructor(
    message: string,
    readonly of: "size" | "reasoning" | "roles",
    /** The most tokens that a request may hold, if the provider named it. */
    readonly window?: number,
  ) {
    super(message, { kind: "fail", code: "model_error" });
  }
}

/** A refusal that a request with fewer images may get past. */
export class ImageRejection extends RunFault {
  constructor(
    message: string,
    /** `any`: the model takes none. `many`: there are too many. `some`: one of them is at fault, or may be. */
    readonly of: "any" | "many" | "some",
  ) {
    super(message, { kind: "fail", code: "model_error" });
  }
}

const NO_IMAGES =
  /(not|n't|that) support (image|vision|multi.?modal)(?! (type|format))|(image.(inputs?|url|content)|images|vision)\W* (is|are) (not|only) (enabled|supported)|not a multi.?modal|unknown variant .image_url|required for image input|requires multimodal|at most 0 image/i;
const MANY_IMAGES =
  /too (many|much) (images|media)|many-image|(number of|at most \d+|maximum of \d+) image|payload size/i;
const ABOUT_IMAGES = /(?<![\w-])image/i;
const TOO_LONG =
  /context.(length|window|size|limit)|(prompt|input) is too long|input token count.*exceeds|maximum (prompt|model) length|exceeded model token limit|reduce the length of/i;
/** One request is larger than the limit for a whole minute. */
const OVER_RATE = /request too large for/i;
const STATED_WINDOW =
  /(?:maximum (?:context|prompt) length is |tokens > |tokens allowed \(|"n_ctx": ?|\(I?TPM\): Limit |context length of only )(\d+)/;
const NO_CREDIT =
  /insufficient.(quota|balance|credits)|credit balance|billing_(error|hard_limit|not_active)|spend(ing)?.(limit|cap)|API usage limits/i;
/** Google says this of a limit for each minute too, but then names a time. */
const OVER_QUOTA = /exceeded your current quota/i;
const ZERO_QUOTA = /\blimit:? 0(?!\.?\d)|"quotaValue": ?"0"/i;
const DAILY_QUOTA = /per.?day|daily (quota|limit)/i;
const BAD_KEY = /api.key.(not valid|invalid|expired)|(invalid|incorrect).api.key|authentication_error/i;
const NO_MODEL =
  /model_not_found|(unknown|invalid|no such) model|not a valid model|model\b.{0,80}(not found|not exist)/i;
const NO_TOOLS =
  /(not|n't|that) support (tools|tool.(use|call)|function.call)|(tools|tool.(use|calling)|function.calling)\W* (is|are) not (enabled|supported)|enable-auto-tool-choice|--jinja/i;
/** Mistral's rules: alternating roles, and call ids of nine letters and digits. */
const BAD_ROLES =
  /roles must alternate|unexpected role '\w+' after role|message_order|successive user|tool call ids? (should be|was)/i;
const BAD_TEMPLATE = /jinja exception|TemplateError|unable to generate parser for this template/i;
const BAD_REASONING = /bound to a different conversation|signature|encrypted.content|reasoning_(content|details)/i;
const NO_MEMORY = /requires more system memory/i;
const BAD_CERTIFICATE = /\b(\w*CERT_\w+|\w+_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE)\b/;
const PROXY_REFUSAL = /Proxy response \(4(?!08|29)\d\d\)|Proxy Authentication Required/i;
const NETWORK = /^(E[A-Z_]+|UND_ERR_\w+)$/;
const TRANSIENT = new Set([408, 409, 425, 429]);
/** Longer than anyone waits, and short enough to be added to a date. */
const LONGEST_WAIT_MS = 1e13;

const RESUME = "then resume the job.";
const OR_SWITCH = "then resume the job, or go on with another model: muster resume --model PROVIDER/ID.";
export const TOOLS_REMEDY =
  "Use a model with tool calls, and a server that has them on (llama-server: --jinja and a template with tools; vLLM: --enable-auto-tool-choice)";

/** A fault's message for someone who has no job to resume. */
export function withoutResuming({ message }: RunFault): string {
  return message.replace(`, ${RESUME}`, ".").replace(`, ${OR_SWITCH}`, ".");
}

/** Pauses the job, for something that another model would get round. */
export function modelFault(what: string, remedy: string): RunFault {
  return new RunFault(`${what}. ${remedy}, ${OR_SWITCH}`, { kind: "person" });
}

/** Pauses the job, because not even a request without history fits the window. */
export function windowFault(what: string, target: Target): RunFault {
  const smaller = "A job started with --solo, fewer tools or shorter instructions needs less";
  return modelFault(`${what}. ${smaller}`, enlarging(target));
}

export function enlarging({ provider, server }: Target): string {
  return (
    server?.enlarge ??
    `Raise the server's window or the account's rate limit, and set providers.${provider}.contextWindow to match`
  );
}

/** Says what a failed call means for the run. `streaming`: the provider had accepted the request. */
export function faultOf(error: unknown, target: Target, streaming: boolean, hasImages = false): RunFault {
  const reported: Reported = typeof error === "object" && error !== null ? error : { message: String(error) };
  const status = statusOf(reported);
  const { words, all } = textOf(reported);
  const afterMs = waitOf(reported, all);
  const name = target.name;
  const said = `${status ? `HTTP ${status}: ` : ""}${printable(words, target.key?.value) || "no reason given"}`;
  const forPerson = (what: string, remedy: string): RunFault =>
    new RunFault(`${what} (${said}). ${remedy}, ${RESUME}`, { kind: "person" });
  const ofModel = (what: string, remedy: string): RunFault => modelFault(`${what} (${said})`, remedy);
  const refused = `${name} refused the request (${said}).`;

  if (status === 407 || PROXY_REFUSAL.test(all)) {
    return forPerson(`The proxy refused the way to ${name}`, "Check HTTPS_PROXY and its password, or NO_PROXY");
  }
  if (!status && BAD_CERTIFICATE.test(all)) {
    const remedy = "If a proxy or your own authority signs it, set NODE_EXTRA_CA_CERTS to that authority's PEM file";
    return forPerson(`The certificate for ${name} is not trusted`, remedy);
  }
  if (status === 429 && ZERO_QUOTA.test(all)) {
    return ofModel(`The key's tier has no quota for ${name}`, "Move the account to a tier that has it");
  }
  if (status === 402 || NO_CREDIT.test(all) || (OVER_QUOTA.test(all) && afterMs === undefined)) {
    return ofModel(`The account for ${name} is out of credit or quota`, "Add credit or raise its limit");
  }
  // OpenRouter says so with a 404, and local servers with a 500.
  if (
    hasImages &&
    [400, 404, 413, 415, 422, 500].includes(status ?? 400) &&
    !TOO_LONG.test(all) &&
    !OVER_RATE.test(all)
  ) {
    if (NO_IMAGES.test(all)) return new ImageRejection(refused, "any");
    if (status === 413 || MANY_IMAGES.test(all)) return new ImageRejection(refused, "many");
    if (ABOUT_IMAGES.test(words)) return new ImageRejection(refused, "some");
  }
  if (OVER_RATE.test(all) || (status !== 429 && (status === 413 || TOO_LONG.test(all)))) {
    const window = Number(STATED_WINDOW.exec(all)?.[1]) || undefined;
    return new Rejection(`The request is too long for ${name} (${said})`, "size", window);
  }
  if (status === 429 && DAILY_QUOTA.test(all)) {
    return ofModel(`The day's quota for ${name} is spent`, "Raise it or wait until it renews");
  }
  // Local servers send these as a 500, which no retry would change.
  if (BAD_ROLES.test(all)) return new Rejection(refused, "roles");
  if (NO_TOOLS.test(all)) return ofModel(`${name} takes no tools`, TOOLS_REMEDY);
  if (BAD_TEMPLATE.test(all)) return ofModel(`The chat template of ${name} failed`, "Give the server another");
  if (NO_MEMORY.test(all)) {
    return ofModel(`${name} does not fit in memory`, `Free some, or lower providers.${target.provider}.contextWindow`);
  }
  if (/unexpected redirect|ERR_SSL_WRONG_VERSION_NUMBER/.test(all)) {
    return forPerson(`${name} is not at that address`, "Correct the provider's baseUrl");
  }
  if (status === 403 && NO_MODEL.test(all)) {
    return ofModel(`The key has no access to ${name}`, "Check the model's id, or allow the model for the account");
  }
  if (status === 401 || status === 403 || ((status ?? 400) === 400 && BAD_KEY.test(all))) {
    const remedy = target.key ? `Check ${target.key.variable}` : "Give the provider a key that works";
    return forPerson(`${name} refused the key`, remedy);
  }
  const noStream = reported.code === "no_stream";
  if (noStream && !/"error"/.test(all)) {
    return forPerson(`${name} answered with a page or a document, not a stream`, "Check the provider's baseUrl");
  }
  const transient = status ? status >= 500 || TRANSIENT.has(status) : streaming || noStream || isNetwork(reported);
  if (transient) return new RunFault(`${name} is not answering (${said}).`, { kind: "retry", afterMs });
  if (status === 404 || NO_MODEL.test(all)) {
    return ofModel(`${name} was not found`, "Check the model's id and the provider's baseUrl");
  }
  if (BAD_REASONING.test(all)) return new Rejection(refused, "reasoning");
  // Some servers name no reason, or only the shape of a message. A request without the images tells.
  if (hasImages) return new ImageRejection(refused, "some");
  const advice = `If that names a parameter, change it under providers.${target.provider}.options. \`muster continue\` then tries again, and takes --model.`;
  return new RunFault(`${refused} ${advice}`, { kind: "fail", code: "model_error" });
}

/** An error in mid-stream has no status of its own, but may name one. */
function statusOf({ statusCode, code, type }: Reported): number | undefined {
  const named = [statusCode, Number(code)].find((status) => status !== undefined && status >= 400 && status < 600);
  return named ?? (type === "invalid_request_error" ? 400 : undefined);
}

function isNetwork({ isRetryable, statusCode, code, cause }: Reported): boolean {
  return Boolean(isRetryable || statusCode === 200 || NETWORK.test(String(code)) || (cause && isNetwork(cause)));
}

function waitOf({ responseHeaders: headers = {} }: Reported, text: string): number | undefined {
  const after = headers["retry-after"] ?? "";
  const wait = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    // Measured against the provider's own clock, where it gives one.
    /^\d+(\.\d+)?$/.test(after)
      ? Number(after) * 1000
      : Date.parse(after) - (Date.parse(headers.date ?? "") || Date.now()),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(text)?.[1]) * 1000,
  ].find((ms) => ms >= 0);
  return wait === undefined ? undefined : Math.min(Math.ceil(wait), LONGEST_WAIT_MS);
}
