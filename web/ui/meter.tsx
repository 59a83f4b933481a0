import type { ReactNode } from "react";

export function Meter({ part, whole, className }: { part: number; whole: number; className: string }): ReactNode {
  return (
    <span aria-hidden className={`block h-1.5 overflow-hidden rounded-full bg-line ${className}`}>
      <span
        className="block h-full rounded-full bg-brand transition-[width]"
        style={{ width: `${whole && (100 * part) / whole}%` }}
      />
    </span>
  );
}
