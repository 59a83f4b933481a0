import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Mention } from "../../src/server/wire";
import { useList } from "../api/queries";
import { Named } from "../ui/avatar";
import { typedName } from "./mentions";
import { KINDS } from "./parties";

interface MentionInputProps {
  label: string;
  autoFocus?: boolean;
  text: string;
  setText(text: string): void;
  onPick(mention: Mention): void;
}

export function MentionInput({ label, autoFocus, text, setText, onPick }: MentionInputProps): ReactNode {
  const id = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const [active, setActive] = useState(0);
  const everyone = useList("GET /mentions", {}).data ?? [];
  const typed = typedName(text.slice(0, caret));
  const offers =
    typed === undefined
      ? []
      : everyone.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase())).slice(0, 8);
  const offer = offers[active];

  function pick(mention: Mention): void {
    const before = `${text.slice(0, caret - (typed?.length ?? 0))}${mention.name} `;
    flushSync(() => setText(before + text.slice(caret)));
    box.current?.setSelectionRange(before.length, before.length);
    setCaret(0);
    onPick(mention);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!offer || event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown") setActive((active + 1) % offers.length);
    else if (event.key === "ArrowUp") setActive((active + offers.length - 1) % offers.length);
    else if (event.key === "Enter" || event.key === "Tab") pick(offer);
    else if (event.key === "Escape") setCaret(0);
    else {
      // The caret may leave the name.
      if (/^(Arrow|Home|End)/.test(event.key)) setCaret(0);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div className="relative">
      <textarea
        ref={box}
        aria-label={label}
        // biome-ignore lint/a11y/noAutofocus: set only for a box that the person has just opened
        autoFocus={autoFocus}
        aria-autocomplete="list"
        aria-controls={offer && id}
        aria-activedescendant={offer && `${id}-${offer.id}`}
        placeholder="Comment. Type @ to mention someone, or start with /note to wake nobody."
        rows={3}
        className="input field-sizing-content block max-h-96 min-h-22 w-full p-3"
        value={text}
        onKeyDown={onKeyDown}
        onBlur={() => setCaret(0)}
        onChange={({ target }) => {
          setText(target.value);
          setCaret(target.selectionStart);
          setActive(0);
        }}
      />
      {offer && (
        <div
          id={id}
          role="listbox"
          aria-label="Mention"
          className="card absolute bottom-full z-10 mb-1 w-64 p-1 shadow-lg"
        >
          {offers.map((each) => (
            <div
              key={each.id}
              id={`${id}-${each.id}`}
              role="option"
              tabIndex={-1}
              aria-selected={each === offer}
              className="flex cursor-pointer items-center justify-between gap-2 rounded px-2 py-1 hover:bg-hover aria-selected:bg-hover"
              onMouseDown={(event) => {
                event.preventDefault();
                pick(each);
              }}
            >
              <Named who={each} /> <span className="text-dim text-xs">{KINDS[each.type]}</span>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
