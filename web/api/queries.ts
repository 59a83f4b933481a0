import { skipToken, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Event, Input, Item, Job, List, Operation, Page, Reply } from "../../src/server/wire";
import { api } from "./client";

type Read = Extract<Operation, `GET ${string}`>;

interface Log {
  events: Event[];
  /** The `seq` up to which the log has been looked through. */
  after: number;
}

const PAGE_SIZE = 500;

/** Without an input, it waits. */
export function useRead<Name extends Read>(name: Name, input: Input<Name> | undefined): UseQueryResult<Reply<Name>> {
  return useQuery({ queryKey: [name, input], queryFn: input ? () => api(name, input) : skipToken });
}

/** A look at a pull request that logs nothing sends no hint, so a record is read again while it has one under way. */
export function usePublished<Name extends "GET /jobs/{id}" | "GET /issues/{id}">(
  name: Name,
  input: Input<Name>,
): UseQueryResult<Reply<Name>> {
  return useQuery<Reply<Name>>({
    queryKey: [name, input],
    queryFn: () => api(name, input),
    refetchInterval({ state }) {
      const { publishing } = (state.data ?? {}) as Pick<Job, "publishing">;
      return publishing ? (publishing.state === "pending" || publishing.reason ? 2000 : 10_000) : false;
    },
  });
}

/** What never changes, such as an image, is asked for once. */
export function useFixed<Name extends Read>(name: Name, input: Input<Name>): UseQueryResult<Reply<Name>> {
  return useQuery({ queryKey: [name, input], queryFn: () => api(name, input), staleTime: "static" });
}

/** `reached` is the cursor that the last page was asked with. */
async function pagesOf<Name extends List>(
  name: Name,
  input: Input<Name>,
  most: number,
  after?: string,
): Promise<{ items: Item<Name>[]; reached?: string }> {
  const items: Item<Name>[] = [];
  for (let cursor = after; ; ) {
    const query = { ...(input as { query?: object }).query, cursor, limit: Math.min(PAGE_SIZE, most - items.length) };
    const page = (await api(name, { ...input, query })) as Page<Item<Name>>;
    items.push(...page.items);
    if (page.nextCursor === null || items.length >= most) return { items, reached: cursor };
    cursor = page.nextCursor;
  }
}

/** A whole list, or its first `most` items. What is shown stays while a longer stretch loads. */
export function useList<Name extends List>(
  name: Name,
  input: Input<Name>,
  most = Infinity,
): UseQueryResult<Item<Name>[]> {
  const list = JSON.stringify(input);
  return useQuery({
    queryKey: [name, list, String(most)],
    queryFn: async () => (await pagesOf(name, input, most)).items,
    placeholderData: (shown, last) => (last?.queryKey[1] === list ? shown : undefined),
  });
}

/** A job's log only grows, so each refetch asks for just what is new. */
export function useLog(
  id: string,
  query: { member: string } | { type: Event["type"] } | { steps: "lead" },
): UseQueryResult<Event[]> {
  return useQuery({
    queryKey: ["GET /jobs/{id}/log", { id, query }],
    structuralSharing: false,
    async queryFn({ client, queryKey }): Promise<Log> {
      const { events, after } = client.getQueryData<Log>(queryKey) ?? { events: [], after: 0 };
      const { items, reached } = await pagesOf("GET /jobs/{id}/log", { id, query }, Infinity, String(after));
      return {
        events: items.length > 0 ? events.concat(items) : events,
        after: Math.max(Number(reached), items.at(-1)?.seq ?? 0),
      };
    },
    select: ({ events }) => events,
  });
}
