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
