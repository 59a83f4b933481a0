import type { TotalUsage } from "../../types/transcript.js";

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function tokens(n: number): string {
  if (n < 1000) return String(n);
  return n < 999_950 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(2)}M`;
}

/** Empty where no price is known, which is not the same as free. */
export function dollars(usd: number | null): string {
  return usd === null ? "" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function spending(usage: TotalUsage): string {
  const cost = dollars(usage.costUsd) || (usage.tokens > 0 ? "cost unknown" : "");
  return [`${tokens(usage.tokens)} tokens`, cost].filter(Boolean).join(", ");
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

export function clockTime(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

export function dateAndTime(at: number): string {
  return `${clockTime(at)} on ${new Date(at).toDateString()}`;
}

/** The first few of a list that may be very long. */
export function some(names: readonly string[], most = 4): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}
