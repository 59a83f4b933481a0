export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Environment variables. Always passed in, so that nothing inherits them by accident. */
export type Environment = Readonly<Record<string, string | undefined>>;

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Plain data with `change` applied to each string in it. The parts in which nothing changes are the same objects. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value);
  const mapped = entries.map(([key, item]) => [key, mapStrings(item, change)]);
  if (mapped.every(([, item], at) => item === entries[at]?.[1])) return value;
  return (Array.isArray(value) ? mapped.map(([, item]) => item) : Object.fromEntries(mapped)) as T;
}
