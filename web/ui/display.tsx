import { ChevronRight } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";

/** Named values in two columns. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[6rem_minmax(0,1fr)] items-baseline gap-x-3 gap-y-2">
      {Object.entries(facts).map(([name, value]) =>
        value ? (
          <div key={name} className="contents">
            <dt className="text-dim">{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

interface RowsProps<Item> {
  items: Item[];
  empty?: ReactNode;
  children(item: Item): ReactNode;
}

export function Rows<Item extends { id: string }>({ items, empty, children }: RowsProps<Item>): ReactNode {
  if (items.length === 0) return empty;
  return (
    <ul className="card divide-y">
      {items.map((item) => (
        <li key={item.id} className="row">
          {children(item)}
        </li>
      ))}
    </ul>
  );
}

/** A box that scrolls, by keyboard too. A long list inside draws only what this shows. */
export function Scroller({ className, children, ...props }: ComponentProps<"div">): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus
    <div data-scroller tabIndex={0} className={`relative overflow-auto ${className}`} {...props}>
      {children}
    </div>
  );
}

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

/** One line that opens. What is under it is drawn only while it is open. */
export function Fold({
  line,
  startsOpen = false,
  children,
}: {
  line: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div className="min-w-0">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="flex h-7 w-full items-center gap-2 rounded-md px-1 text-left hover:bg-hover"
      >
        <ChevronRight className={`text-dim transition-transform ${isOpen ? "rotate-90" : ""}`} />
        {line}
      </button>
      {isOpen && <div className="flex flex-col gap-2 pt-1 pb-2 sm:pl-6">{children}</div>}
    </div>
  );
}
