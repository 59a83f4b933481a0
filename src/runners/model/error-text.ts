/** What the SDK's errors and the error events of the four protocols may carry. */
export interface Reported {
  message?: string;
  statusCode?: number;
  code?: string | number;
  type?: string;
  isRetryable?: boolean;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
  /** An event that was not JSON. */
  text?: string;
  /** An event of a shape that the SDK did not expect. */
  value?: unknown;
  cause?: Reported;
}

/** Where servers put their words. `loc` and `msg` are FastAPI's, and `metadata.raw` is OpenRouter's upstream. */
const WORDED = ["error", "errors", "title", "loc", "message", "Message", "msg", "detail", "error_description"];
const LONGEST = 700;

/** `words` is what the provider said, for a person. `all` adds its codes and details, to recognise the error by. */
export function textOf(error: Reported): { words: string; all: string } {
  const body = error.responseBody || error.text || error.value || (error instanceof Error ? undefined : error);
  const chain = causesOf(error);
  const messages = chain.map(({ message }) => String(message ?? ""));
  const own = messages.filter((each, n) => each && !messages.slice(0, n).some((earlier) => earlier.includes(each)));
  const data = parsed(body);
  const words = wordsIn(data) || (data && typeof data === "object" ? JSON.stringify(data) : own.join(": "));
  // A validation error quotes the request, in which any word may stand.
  const details = JSON.stringify(data, (key, value) => (key === "input" ? undefined : value));
  return { words, all: [words, details?.replaceAll('\\"', '"'), ...chain.map(({ code }) => code)].join(" ") };
}

function causesOf(error: Reported, depth = 5): Reported[] {
  return [error, ...(error.cause && depth > 0 ? causesOf(error.cause, depth - 1) : [])];
}

function parsed(body: unknown): unknown {
  if (typeof body !== "string" || !/^\s*[[{"]/.test(body)) return body;
  try {
    return JSON.parse(body);
  } catch {
    return body;
  }
}

function wordsIn(value: unknown): string {
  if (typeof value === "string") {
    const inner = parsed(value);
    return (inner !== value && wordsIn(inner)) || withoutMarkup(value).trim();
  }
  if (typeof value !== "object" || value === null) return "";
  const fields = value as Record<string, unknown> & { metadata?: { raw?: unknown } };
  const parts = Array.isArray(value) ? value : [...WORDED.map((key) => fields[key]), fields.metadata?.raw];
  return [...new Set(parts.map(wordsIn))].filter(Boolean).join(": ");
}

function withoutMarkup(text: string): string {
  if (!/^\s*<(!|\?xml|html|head|body|h1)/i.test(text)) return text;
  return text.slice(0, 50_000).replace(/<(script|style)\b.*?(<\/\1>|$)|<[^<>]*>/gis, " ");
}

/** One line without secrets: providers and proxies quote keys, and `fetch` quotes addresses with their passwords. */
export function printable(words: string, key: string | undefined): string {
  const line = (key ? words.replaceAll(key, "[key]") : words)
    .replace(/\b(sk-|AIza)[\w*-]{8,}/g, "[key]")
    .replace(/\/\/[^\s/]+@/g, "//")
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "");
  // A stack trace has its reason at the end.
  return line.length > LONGEST ? `${line.slice(0, LONGEST - 200)} … ${line.slice(-200)}` : line;
}
