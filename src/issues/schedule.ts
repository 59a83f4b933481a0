import { Cron } from "croner";
import { Refusal } from "../types/refusal.js";

export function checkTimeZone(timeZone: string): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    const message = `"${timeZone}" is no time zone. Give a name such as Europe/Berlin or UTC.`;
    throw new Refusal("bad_schedule", message, ["timeZone"]);
  }
}

/** The first slot after a moment, or `null` if there is none. */
export function nextSlot(cron: string, timezone: string, after: number): number | null {
  try {
    return new Cron(cron, { timezone, mode: "5-or-6-parts" }).nextRun(new Date(after))?.getTime() ?? null;
  } catch {
    const message = `"${cron}" is no schedule. Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".`;
    throw new Refusal("bad_schedule", message, ["cron"]);
  }
}
