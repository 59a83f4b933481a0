import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "../ui/actions";
import { Field, Secret } from "../ui/fields";

interface CopyProps {
  label: string;
  value: string;
  /** It is shown only once. */
  isSecret?: boolean;
}

export function CopyField({ label, value, isSecret }: CopyProps): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<"Copy" | "Copied" | "Press Ctrl-C">("Copy");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(value);
      setState("Copied");
    } catch {
      // A page that is served without TLS has no clipboard API.
      box.current?.querySelector("input")?.select();
      setState(document.execCommand("copy") ? "Copied" : "Press Ctrl-C");
    }
  }
  return (
    <div ref={box} className="grid grid-cols-[minmax(0,1fr)_auto] gap-2">
      {isSecret ? <Secret label={label} value={value} /> : <Field label={label} value={value} readOnly />}
      <Button aria-live="polite" className="button mt-6 h-8" onClick={copy}>
        {state === "Copied" ? <Check /> : <Copy />} {state}
        <span className="sr-only"> {label.toLowerCase()}</span>
      </Button>
    </div>
  );
}
