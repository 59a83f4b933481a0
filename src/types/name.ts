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
