import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./actions";

/** So many of the rows that were last clicked stay drawn out of view, and keep what was opened in them. */
const MOST_KEPT = 20;

interface LongListProps<Item> {
  label: string;
  items: Item[];
  keyOf(item: Item): string | number;
  /** A guess: each row is measured when it is drawn. */
  rowHeight: number;
  /** Starts at the end, and stays there as items arrive, unless the reader has scrolled away. */
  follows?: boolean;
  className?: string;
  children(item: Item): ReactNode;
}

/** Draws only the rows that the nearest `Scroller` shows. */
export function LongList<Item>({
  label,
  items,
  keyOf,
  rowHeight,
  follows,
  className,
  children,
}: LongListProps<Item>): ReactNode {
  const [list, setList] = useState<HTMLElement | null>(null);
  const [offset, setOffset] = useState(0);
  const [kept, setKept] = useState<number[]>([]);
  const scroller = list?.closest("[data-scroller]") ?? null;
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller,
    initialOffset: () => scroller?.scrollTop ?? 0,
    estimateSize: () => rowHeight,
    // biome-ignore lint/correctness/useExhaustiveDependencies: a new function would lay every row out again on each scroll
    getItemKey: useCallback((index: number) => keyOf(items[index] as Item), [items]),
    rangeExtractor: useCallback(
      (range: Range) =>
        [...new Set([...defaultRangeExtractor(range), ...kept])]
          .filter((index) => index < range.count)
          .sort((left, right) => left - right),
      [kept],
    ),
    scrollMargin: offset,
    overscan: 8,
  });

  useLayoutEffect(() => {
    if (!list || !scroller) return;
    setOffset(Math.round(list.getBoundingClientRect().top - scroller.getBoundingClientRect().top + scroller.scrollTop));
  });
  useFollowing(follows ? scroller : null, rows.getTotalSize());

  return (
    <ul
      ref={setList}
      aria-label={label}
      className={`relative box-content shrink-0 ${className ?? ""}`}
      style={{ height: rows.getTotalSize() }}
    >
      {rows.getVirtualItems().map(({ key, index, start }) => (
        <li
          key={key}
          ref={rows.measureElement}
          data-index={index}
          onClickCapture={() => kept.includes(index) || setKept([index, ...kept].slice(0, MOST_KEPT))}
          aria-posinset={index + 1}
          aria-setsize={items.length}
          className="absolute inset-x-0 top-0"
          style={{ transform: `translateY(${start - offset}px)` }}
        >
          {children(items[index] as Item)}
        </li>
      ))}
    </ul>
  );
}

function useFollowing(scroller: Element | null, height: number): void {
  const isAtEnd = useRef(true);
  useEffect(() => {
    if (!scroller) return;
    const leaving = new AbortController();
    let last = scroller.scrollTop;
    const onScroll = (): void => {
      const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24;
      if (isNear || scroller.scrollTop < last) isAtEnd.current = isNear;
      last = scroller.scrollTop;
    };
    scroller.addEventListener("scroll", onScroll, leaving);
    // A row that was just opened must not be scrolled away.
    scroller.addEventListener(
      "click",
      () => {
        isAtEnd.current = false;
      },
      leaving,
    );
    return () => leaving.abort();
  }, [scroller]);
  useLayoutEffect(() => {
    if (isAtEnd.current && height > 0) scroller?.scrollTo({ top: scroller.scrollHeight });
  }, [scroller, height]);
}

const STRETCH = 50;

interface Stretch {
  most: number;
  lengthen(): void;
}

/** How much of a list that runs from newest to oldest is asked for. */
export function useStretch(): Stretch {
  const [most, setMost] = useState(STRETCH);
  return { most, lengthen: () => setMost(most + STRETCH) };
}

export function ShowOlder({ stretch, shown }: { stretch: Stretch; shown: unknown[] | undefined }): ReactNode {
  return (
    shown?.length === stretch.most && (
      <div className="text-center">
        <Button onClick={stretch.lengthen}>Show older</Button>
      </div>
    )
  );
}
