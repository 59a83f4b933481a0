import { type Query, type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Change } from "../../src/server/wire";
import { API_PATH } from "./client";

const RECONNECT_MS = 1000;

/** Refetches one round at a time, and rests as long as the round took: a busy job cannot swamp the page or the server. */
function refresher(client: QueryClient): (change: Change) => Promise<void> {
  let changed = new Set<string | null>();
  let isBusy = false;
  return async ({ jobIds }) => {
    for (const id of jobIds ?? [null]) changed.add(id);
    if (isBusy) return;
    isBusy = true;
    while (changed.size > 0) {
      const [round, began] = [changed, performance.now()];
      // A request that is already on its way may have been answered before the change.
      changed = new Set(client.isFetching() > 0 ? round : []);
      await client.invalidateQueries({ predicate: (query) => isTouched(query, round) }, { cancelRefetch: false });
      await new Promise((wake) => setTimeout(wake, Math.min(Math.max(performance.now() - began, 50), 2000)));
    }
    isBusy = false;
  };
}

function isTouched({ queryKey }: Query, changed: Set<string | null>): boolean {
  const [name, input] = queryKey as [string, { id: string } | undefined];
  if (changed.has(null)) return true;
  if (name.startsWith("GET /jobs/{id}")) return changed.has(input?.id ?? "");
  return !/^GET \/(me|users|tokens|projects)/.test(name);
}

/** Keeps every query fresh, and says whether the server is in reach. A new stream starts by refreshing everything. */
export function useLive(): boolean {
  const client = useQueryClient();
  const [isLive, setLive] = useState(true);
  useEffect(() => {
    const refresh = refresher(client);
    let source: EventSource | undefined;
    let retry: ReturnType<typeof setTimeout> | undefined;

    function connect(): void {
      source?.close();
      clearTimeout(retry);
      // A browser has only six connections to a host, so hidden tabs give theirs up.
      if (document.hidden) return;
      source = new EventSource(`${API_PATH}/changes`);
      source.onopen = () => setLive(true);
      source.onmessage = ({ data }) => refresh(JSON.parse(data));
      source.onerror = () => {
        source?.close();
        setLive(false);
        // The stream also ends when this browser is signed out.
        client.invalidateQueries({ queryKey: ["GET /me"] });
        retry = setTimeout(connect, RECONNECT_MS);
      };
    }
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      source?.close();
      clearTimeout(retry);
    };
  }, [client]);
  return isLive;
}
