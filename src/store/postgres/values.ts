import pg from "pg";

// PostgreSQL's text cannot hold a NUL, so one is stored behind an escape. JSON text holds neither character.
const ESCAPE = "\u0001";

/** A parameter as the server takes it. */
export function textOf(value: unknown): string | null {
  if (typeof value !== "string") return value === null ? null : String(value);
  return value.replaceAll(ESCAPE, `${ESCAPE}1`).replaceAll("\0", `${ESCAPE}0`);
}

function restoreNul(text: string): string {
  return text.includes(ESCAPE) ? text.replaceAll(`${ESCAPE}0`, "\0").replaceAll(`${ESCAPE}1`, ESCAPE) : text;
}

const { INT8, NUMERIC, TEXT } = pg.types.builtins;

export function parserOf(type: number): (text: string) => unknown {
  if (type === INT8 || type === NUMERIC) return Number;
  return type === TEXT ? restoreNul : pg.types.getTypeParser(type);
}
