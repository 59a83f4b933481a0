import { InvalidArgumentError } from "commander";

export function parseCount(text: string): number {
  const value = Number(text);
  if (/^\d+$/.test(text) && Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function parseTurn(text: string): number | "last" {
  if (text.toLowerCase() === "last") return "last";
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a turn's number, or last.");
}

export function parseTokens(text: string): number {
  const [, digits, unit = ""] = /^(\d+|\d+\.\d+(?=[km]))([km]?)$/.exec(text.toLowerCase()) ?? [];
  const value = Math.round(Number(digits) * ({ k: 1e3, m: 1e6 }[unit] ?? 1));
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError("Give a number of tokens above 0, such as 50000, 500k or 2m.");
}

export function parseDollars(text: string): number {
  const value = Number(/^\$?(\d*\.?\d+)$/.exec(text)?.[1]);
  if (Number.isFinite(value) && value > 0) return value;
  throw new InvalidArgumentError("Give US dollars above 0, such as 5 or 0.50.");
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** In milliseconds. A bare number is refused: it could mean seconds or minutes. */
export function parseDuration(text: string): number {
  const compact = text.toLowerCase().replaceAll(" ", "");
  const parts = [...compact.matchAll(PART)].map(([, amount, unit = ""]) => Number(amount) * (UNIT_MS[unit] ?? 0));
  const value = Math.round(parts.reduce((sum, part) => sum + part, 0));
  if (compact.replace(PART, "") === "" && Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError("Give a time with its unit, such as 90s, 20m or 1h30m.");
}

/** For a flag that may be repeated. Its `--no-` form leaves `false`. */
export function append(value: string, earlier?: string[] | false): string[] {
  return [...(earlier || []), value];
}
