/** The start of a text, marked if there was more. */
export function head(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The end of a text, marked if there was more. */
export function tail(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(-length).replace(/^[\udc00-\udfff]/, "")}`;
}

/** A list for a sentence, cut short if it is long. */
export function listed(items: readonly string[], most = 30): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export type Optional = string | false | null | undefined | 0;

export function lines(...parts: Optional[]): string {
  return parts.filter(Boolean).join("\n");
}

export function paragraphs(...parts: Optional[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** What stands in place of a secret. */
export const MASK = "[redacted]";

/** The source of a regular expression that matches exactly this text. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
