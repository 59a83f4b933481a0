import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useId } from "react";
import { Link } from "wouter";
import { navigate, useSearch } from "wouter/use-browser-location";
import { Scroller } from "./display";

interface PageProps {
  title: string;
  /** For the browser's tab and history, where the title is only an id. */
  subject?: string;
  /** The pages above this one, as address and name. */
  trail?: [string, string][];
  /** Beside the title. */
  tag?: ReactNode;
  actions?: ReactNode;
  width?: "max-w-4xl" | "max-w-7xl" | "max-w-none";
  /** The content takes the whole window, and scrolls its own parts. */
  fills?: boolean;
  children: ReactNode;
}

export function Page({
  title,
  subject = title,
  trail = [],
  tag,
  actions,
  width = "max-w-7xl",
  fills,
  children,
}: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${subject} · Muster`;
  }, [subject]);
  return (
    <main id="main" tabIndex={-1} className="flex min-h-0 min-w-0 flex-1 flex-col outline-none">
      <div className="flex min-h-12 shrink-0 flex-wrap items-center gap-2 border-b px-4 py-2 md:px-6">
        <div className="flex min-w-0 flex-auto items-center gap-1.5">
          {trail.map(([href, name]) => (
            <span key={href} className="flex shrink-0 items-center gap-1.5 text-dim">
              <Link href={href} className="link">
                {name}
              </Link>
              <ChevronRight />
            </span>
          ))}
          <h1 className="truncate font-semibold">{title}</h1>
          {tag}
        </div>
        <div className="flex flex-wrap items-center gap-2">{actions}</div>
      </div>
      {fills ? (
        children
      ) : (
        <Scroller className="flex-1">
          <div className={`mx-auto flex min-h-full flex-col gap-5 p-4 md:p-6 ${width}`}>{children}</div>
        </Scroller>
      )}
    </main>
  );
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="flex min-w-0 flex-col gap-2">
      <div className="flex min-h-7 flex-wrap items-center gap-2">
        <h2 id={id} className="mr-auto font-semibold">
          {title}
        </h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function setParam(name: string, value: string): void {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  navigate(url, { replace: true });
}

/** State that lives in the address, so that a view can be linked to. Empty when it is not there. */
export function useParam(name: string): [string, (value: string) => void] {
  return [new URLSearchParams(useSearch()).get(name) ?? "", (value) => setParam(name, value)];
}
