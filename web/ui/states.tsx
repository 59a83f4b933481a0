import type { UseQueryResult } from "@tanstack/react-query";
import { LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Refused } from "../api/client";
import { Button } from "./actions";

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="grid justify-items-center gap-1 rounded-lg border border-dashed px-6 py-10 text-center">
      <p className="font-medium">{title}</p>
      {children && <p className="max-w-md text-dim">{children}</p>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <p role="status" className="flex items-center justify-center gap-2 p-10 text-dim">
      <LoaderCircle className="motion-safe:animate-spin" /> Loading…
    </p>
  );
}

export function Failed({ error, retry }: { error: Error; retry(): void }): ReactNode {
  return (
    <div role="alert" className="grid justify-items-center gap-3 p-10 text-center">
      <TriangleAlert className="size-5! text-bad" />
      <p>{error.message}</p>
      <Button onClick={retry}>Try again</Button>
    </div>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}

/** What was loaded stays while the server is away, but not once the server refuses it. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  const isRefused = error instanceof Refused && error.status < 500;
  if (data !== undefined && !isRefused) return children(data);
  return error ? <Failed error={error} retry={() => refetch()} /> : <Loading />;
}
