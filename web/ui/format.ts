import type { Usage } from "../../src/server/wire";

export function firstLine(text: string, most = 300): string {
  const [line = ""] = text
    .trimStart()
    .slice(0, most + 1)
    .split(/\r?\n/, 1);
  return line.length > most ? `${line.slice(0, most).replace(/\p{Surrogate}$/u, "")}…` : line;
}

/** The first few of a list that may be very long. */
export function some(names: string[], most = 3): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** Characters that hide or reorder text are spelled out, so that what a person reads is what runs. */
export function plain(text: string): string {
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function tokens(n: number): string {
  return `${compact.format(n)} tokens`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;
}

/** Money where a price is known, and otherwise tokens: no price is not the same as free. */
export function cost(usage: Pick<Usage, "tokens" | "costUsd">): string {
  return usage.costUsd === null ? tokens(usage.tokens) : dollars(usage.costUsd);
}

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${Math.floor(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}
