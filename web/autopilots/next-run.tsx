import type { ReactNode } from "react";
import type { Autopilot } from "../../src/server/wire";

function momentOf(at: number, timeZone?: string): string {
  return new Date(at).toLocaleString("en-GB", {
    ...{ weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" },
    second: at % 60_000 === 0 ? undefined : "2-digit",
    timeZone,
  });
}

/** The exact time in the schedule's zone, and with `withOwn` in the reader's too, where that differs. */
export function NextRun({ rule: { nextAt, timeZone }, withOwn }: { rule: Autopilot; withOwn?: boolean }): ReactNode {
  if (nextAt === null) return null;
  const [there, here] = [momentOf(nextAt, timeZone), momentOf(nextAt)];
  return (
    <time dateTime={new Date(nextAt).toISOString()}>
      {there} ({timeZone}){withOwn && here !== there && <span className="block text-dim">{here} where you are</span>}
    </time>
  );
}
