import type { ReactNode } from "react";

export function Tag({ title, children }: { title?: string; children: ReactNode }): ReactNode {
  return (
    <span
      title={title}
      className="inline-block max-w-full shrink-0 truncate rounded border px-1.5 align-middle font-normal text-dim text-xs leading-[1.125rem]"
    >
      {children}
    </span>
  );
}
