import { type ReactNode, useEffect, useState } from "react";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

/** The time, which ticks unless `stoppedAt` is given. */
export function useNow(everyMs: number, stoppedAt: number | null = null): number {
  const [, tick] = useState(0);
  useEffect(() => {
    if (stoppedAt !== null) return;
    const timer = setInterval(() => tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs, stoppedAt]);
  return stoppedAt ?? Date.now();
}

export function Ago({ at, className = "" }: { at: number; className?: string }): ReactNode {
  const ahead = at - useNow(30_000);
  const unit = UNITS.find(([, ms]) => Math.abs(ahead) >= ms);
  const date = new Date(at);
  return (
    <time
      dateTime={date.toISOString()}
      title={date.toLocaleString()}
      className={`whitespace-nowrap font-normal text-dim ${className}`}
    >
      {unit ? relative.format(Math.trunc(ahead / unit[1]), unit[0]) : "now"}
    </time>
  );
}
