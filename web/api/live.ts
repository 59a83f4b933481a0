import { type Query, type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Change } from "../../src/server/wire";
import { subscribe } from "./stream";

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
    return subscribe((note) => {
      if ("jobIds" in note) refresh(note);
      if (!("isOpen" in note)) return;
      setLive(note.isOpen);
      // The stream also ends when this browser is signed out.
      if (!note.isOpen) client.invalidateQueries({ queryKey: ["GET /me"] });
    });
  }, [client]);
  return isLive;
}
