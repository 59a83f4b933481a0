import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button, type ButtonProps, tell, useAction } from "./actions";

/** Longer than a double click, and than a hand takes to stop once the eye has seen a change. */
const SETTLE_MS = 600;

/** For a list that changes by itself: it takes no click just after it has appeared, or has been pushed elsewhere. */
export function SteadyButton({ act, ...props }: ButtonProps & { act(): Promise<unknown> }): ReactNode {
  const { mutate, isPending } = useAction(act);
  const ref = useRef<HTMLButtonElement>(null);
  const [isSteady, setSteady] = useState(false);

  useLayoutEffect(() => {
    const topNow = (): number => ref.current?.getBoundingClientRect().top ?? 0;
    let top = topNow();
    let timer = setTimeout(setSteady, SETTLE_MS, true);
    const changes = new MutationObserver(() => {
      if (Math.abs(topNow() - top) < 2) return;
      top = topNow();
      setSteady(false);
      clearTimeout(timer);
      timer = setTimeout(setSteady, SETTLE_MS, true);
    });
    changes.observe(document.body, { childList: true, characterData: true, subtree: true });
    // A person who scrolls or resizes knows what has moved.
    const leaving = new AbortController();
    const follow = (): void => {
      top = topNow();
    };
    for (const type of ["scroll", "resize"]) addEventListener(type, follow, { capture: true, signal: leaving.signal });
    return () => {
      leaving.abort();
      changes.disconnect();
      clearTimeout(timer);
    };
  }, []);

  const press = (): void => (isSteady ? mutate() : tell("That had only just moved here. Read it, and press again."));
  return <Button ref={ref} disabled={isPending} aria-disabled={!isSteady} onClick={press} {...props} />;
}
