import { z } from "zod";
import { Refusal } from "../types/refusal.js";

/** Spread into a list's query. */
export const pageFields = {
  cursor: z.string().optional().describe("The `nextCursor` of the page before."),
  limit: z.coerce.number().int().min(1).max(500).default(100),
};

interface PageQuery {
  cursor?: string;
  limit: number;
}

export interface Page<Item> {
  items: Item[];
  /** `null` on the last page. */
  nextCursor: string | null;
}

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** A place in a list that is sorted by age, and then by id. It stays good when rows come and go. */
export interface Position {
  createdAt: number;
  id: string;
}

/** The last row of the page before; for the first page, a place ahead of every row. */
export function positionOf({ cursor }: PageQuery, first: "newest" | "oldest"): Position {
  if (cursor === undefined) return { createdAt: first === "newest" ? Number.MAX_SAFE_INTEGER : -1, id: "" };
  const [, createdAt, id] = /^(\d{1,15}) ([^\0]+)$/.exec(Buffer.from(cursor, "base64url").toString()) ?? [];
  if (id !== undefined) return { createdAt: Number(createdAt), id };
  throw badCursor();
}

/** The last row of the page before, in a list whose rows are never removed and have an order of their own. */
export async function rowAtCursor<Row>(
  query: PageQuery,
  find: (id: string) => Promise<Row | undefined>,
): Promise<Row | null> {
  const row = query.cursor === undefined ? null : await find(positionOf(query, "newest").id);
  if (row === undefined) throw badCursor();
  return row;
}

function badCursor(): Refusal {
  return new Refusal("bad_request", "cursor: not one of this list's. Pass a `nextCursor` as it came.", ["cursor"]);
}

/** `rows` are those after the position: at least one more than the limit, if there are that many. */
export function pageOf<Row extends Position>(rows: Row[], { limit }: PageQuery): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const nextCursor = last ? Buffer.from(`${last.createdAt} ${last.id}`).toString("base64url") : null;
  return { items: rows.slice(0, limit), nextCursor };
}

/** One page of a list that is short enough to be read whole, oldest first. */
export function sliceOf<Row extends Position>(all: Row[], query: PageQuery): Page<Row> {
  const compare = (left: Position, right: Position): number =>
    left.createdAt - right.createdAt || Number(left.id > right.id) - Number(left.id < right.id);
  const position = positionOf(query, "oldest");
  return pageOf(all.filter((row) => compare(row, position) > 0).sort(compare), query);
}
