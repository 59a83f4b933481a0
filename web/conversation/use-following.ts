import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_PX = 32;

interface Following {
  scroller: RefObject<HTMLDivElement | null>;
  isAway: boolean;
  toEnd(): void;
}

/** Keeps a scroller at its end as its content grows, for as long as the reader leaves it there. */
export function useFollowing(): Following {
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const [isAway, setAway] = useState(false);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    const leaving = new AbortController();
    const isNear = (): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_PX;
    let last = box.scrollTop;
    const notePlace = (): void => {
      if (isNear() || box.scrollTop < last) follows.current = isNear();
      last = box.scrollTop;
      setAway(!follows.current);
    };
    const resizes = new ResizeObserver(() => {
      if (follows.current) box.scrollTop = box.scrollHeight;
      notePlace();
    });
    for (const each of [box, box.firstElementChild]) resizes.observe(each);
    box.addEventListener("scroll", notePlace, leaving);
    // What the reader has just opened must not be scrolled away.
    const onClick = ({ target }: Event): void => {
      if ((target as Element).closest("[aria-expanded=false]:not([aria-haspopup])")) follows.current = false;
    };
    box.addEventListener("click", onClick, { capture: true, signal: leaving.signal });
    return () => {
      leaving.abort();
      resizes.disconnect();
    };
  }, []);

  const toEnd = useCallback(() => {
    follows.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
    setAway(false);
  }, []);
  return { scroller, isAway, toEnd };
}
