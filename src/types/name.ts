export const ROOT = "root";
export const LEAD = "lead";
/** The sender of messages from people. */
export const PERSON = "user";
/** The sender of the kernel's own notices. */
export const HOST = "muster";

/** What names are compared by. Going through upper case also folds `ß` and the two sigmas. */
export function nameKey(name: string): string {
  return name.normalize("NFC").toLowerCase().toUpperCase().toLowerCase().normalize("NFC");
}

/** What texts are searched by: one line, in one letter case, that either database can store as it is. */
export function searchKey(text: string): string {
  // Lower case has a second sigma for the end of a word, where a part of a longer one may not end.
  return nameKey(text.normalize("NFKC"))
    .replaceAll("ς", "σ")
    .replaceAll("i\u0307", "i")
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, " ");
}
