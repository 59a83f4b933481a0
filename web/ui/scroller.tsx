import type { ReactNode } from "react";

/** A box that scrolls, by keyboard too. A long list inside draws only what this shows. */
export function Scroller({ className, children }: { className: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus
    <div data-scroller tabIndex={0} className={`relative overflow-auto ${className}`}>
      {children}
    </div>
  );
}
