import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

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
