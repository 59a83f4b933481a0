import { skipToken, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, type Input, type Operation, type Reply } from "./client";
import type { Event } from "./schema";

type Read = Extract<Operation, `GET ${string}`>;
type List = { [Name in Read]: Reply<Name> extends Page<unknown> ? Name : never }[Read];
type Item<Name extends List> = Reply<Name> extends Page<infer Each> ? Each : never;

interface Page<Each> {
  items: Each[];
  nextCursor: string | null;
}

const PAGE_SIZE = 500;

/** Without an input, it waits. */
export function useRead<Name extends Read>(name: Name, input: Input<Name> | undefined): UseQueryResult<Reply<Name>> {
  return useQuery({ queryKey: [name, input], queryFn: input ? () => api(name, input) : skipToken });
}

async function pagesOf<Name extends List>(
  name: Name,
  input: Input<Name>,
  most: number,
  after?: string,
): Promise<Item<Name>[]> {
  const items: Item<Name>[] = [];
  let cursor = after;
  do {
    const query = { ...(input as { query?: object }).query, cursor, limit: Math.min(PAGE_SIZE, most - items.length) };
    const page = (await api(name, { ...input, query })) as Page<Item<Name>>;
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && items.length < most);
  return items;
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
    queryFn: () => pagesOf(name, input, most),
    placeholderData: (shown, last) => (last?.queryKey[1] === list ? shown : undefined),
  });
}

/** A job's log only grows, so each refetch asks for just what is new. */
export function useLog(id: string, query: { member: string } | { type: Event["type"] }): UseQueryResult<Event[]> {
  return useQuery({
    queryKey: ["GET /jobs/{id}/log", { id, query }],
    structuralSharing: false,
    async queryFn({ client, queryKey }) {
      const known = client.getQueryData<Event[]>(queryKey) ?? [];
      const news = await pagesOf("GET /jobs/{id}/log", { id, query }, Infinity, known.at(-1)?.seq.toString());
      return news.length > 0 ? known.concat(news) : known;
    },
  });
}
