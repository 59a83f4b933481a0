import type { ReactNode } from "react";
import { Fold, Scroller } from "./display";
import { firstLine, plain } from "./format";

export function Output({ text }: { text: string }): ReactNode {
  return (
    <Scroller className="max-h-72 rounded-md border bg-panel">
      <pre className="code px-3 py-2">{plain(text) || "(no output)"}</pre>
    </Scroller>
  );
}

const REASON_CHARS = 400;

/** Why something failed or stopped. It may quote a check's whole output, so what follows its first line is folded. */
export function Reason({ text }: { text: string }): ReactNode {
  const isLong = text.length > REASON_CHARS || text.split("\n").length > 4;
  return (
    <div className="min-w-0 flex-1">
      <p className="whitespace-pre-wrap">{plain(isLong ? firstLine(text, REASON_CHARS) : text)}</p>
      {isLong && (
        <Fold line={<span className="text-dim">The whole message</span>}>
          <Output text={text} />
        </Fold>
      )}
    </div>
  );
}

export function fieldsOf(args: unknown): Record<string, unknown> {
  return typeof args === "object" && args !== null && !Array.isArray(args) ? { ...args } : { arguments: args };
}

/** Every argument of a call, with nothing cut. */
export function Arguments({ args }: { args: unknown }): ReactNode {
  const fields = Object.entries(fieldsOf(args));
  if (fields.length === 0) return null;
  return (
    <dl className="code grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 rounded-md border bg-panel px-3 py-2">
      {fields.map(([name, value]) => (
        <div key={name} className="contents">
          <dt className="max-w-32 text-dim">{plain(name)}</dt>
          <dd>{plain(typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2))}</dd>
        </div>
      ))}
    </dl>
  );
}
