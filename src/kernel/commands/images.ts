import { createHash } from "node:crypto";
import type { ImageRow } from "../../store/schema.js";
import { insertRows, statement } from "../../store/statement.js";
import type { Image, ImageRef } from "../../types/transcript.js";
import type { JobTransaction } from "../transaction.js";

// An image is stored once in a job, under a digest of its content. Events and messages only name it.

type Key = Pick<ImageRow, "jobId" | "id">;

const known = statement<Key, { id: string }>((db, p) =>
  db.selectFrom("images").select("id").where("jobId", "=", p.jobId).where("id", "=", p.id),
);
const whole = statement<Key, Image>((db, p) =>
  db.selectFrom("images").select(["mediaType", "data"]).where("jobId", "=", p.jobId).where("id", "=", p.id),
);

export async function storeImage({ job, session }: JobTransaction, { mediaType, data }: Image): Promise<ImageRef> {
  const key = { jobId: job.id, id: createHash("sha256").update(data).digest("hex").slice(0, 32) };
  if ((await session.run(known, key)).length === 0) await insertRows(session, "images", [{ ...key, mediaType, data }]);
  return { id: key.id, mediaType };
}

export async function findImage({ job, session }: JobTransaction, id: string): Promise<Image | undefined> {
  return (await session.run(whole, { jobId: job.id, id }))[0];
}
