/**
 * By the second click of a double click, the first may have sent its form or put another control under the pointer.
 * Nobody has read that one, so the click is dropped. Clicking one plain button again and again still works.
 */
export function guardDoubleClicks(): () => void {
  let first: Element | null = null;
  function onClick(event: MouseEvent): void {
    const control = event.target instanceof Element ? event.target.closest("button, a[href]") : null;
    if (event.detail < 2) first = control;
    else if (control && (control !== first || control.matches("[type=submit]"))) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  window.addEventListener("click", onClick, { capture: true });
  return () => window.removeEventListener("click", onClick, { capture: true });
}
