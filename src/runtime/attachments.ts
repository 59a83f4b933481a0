import { readdirSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Upload } from "../api.js";
import type { Attachment } from "../kernel/commands/conversation.js";
import { attachedFile, attachedImage } from "../protocols/situation.js";
import { imageOf } from "../tools/image.js";
import { fitting, linesOf, MAX_BYTES, withNotes } from "../tools/output.js";
import { textFileOf } from "../tools/workspace/encoding.js";
import { Refusal } from "../types/refusal.js";

const MOST_FILES = 20;
/** Past this a file is not even read. */
const MOST_BYTES = 16 * 1024 * 1024;

/** Reads a file, or lists a folder, that a person names. */
export function uploadOf(path: string, dir: string): Upload {
  const absolute = resolve(dir, path);
  const stat = statSync(absolute, { throwIfNoEntry: false });
  if (stat?.isDirectory()) {
    const names = readdirSync(absolute, { withFileTypes: true }).map(
      (each) => each.name + (each.isDirectory() ? "/" : ""),
    );
    return { name: path, data: Buffer.from(names.sort().join("\n")).toString("base64") };
  }
  if (!stat?.isFile()) throw new Refusal("bad_attachment", `${absolute} is not a file, so it cannot be attached.`);
  if (stat.size > MOST_BYTES) {
    const sizes = `${(stat.size / 2 ** 20).toFixed(1)} MiB, and an attachment may have ${MOST_BYTES / 2 ** 20}`;
    throw new Refusal("over_limit", `${path} is too large: it has ${sizes}. Name its path instead.`);
  }
  return { name: path, data: readFileSync(absolute).toString("base64") };
}

/** What a member gets of the files that a person attaches. Paths start at `dir`. */
export function attachmentsOf(given: (string | Upload)[] = [], dir: string): Attachment[] {
  if (given.length > MOST_FILES) {
    throw new Refusal("over_limit", `That is ${given.length} attachments, and a message may have ${MOST_FILES}.`);
  }
  return given.map((each) => attachmentOf(typeof each === "string" ? uploadOf(each, dir) : each));
}

function attachmentOf({ name, data }: Upload): Attachment {
  const bytes = Buffer.from(data, "base64");
  const image = imageOf(bytes, name);
  if (image) return { name, text: attachedImage(name), image };

  const file = textFileOf(bytes);
  if (!file) throw new Refusal("bad_attachment", `${name} is neither text nor a PNG, JPEG, GIF or WebP image.`);
  const text = file.decode(file.units);
  const lines = linesOf(text);
  const count = fitting(lines);
  if (count === lines.length) return { name, text: attachedFile(name, text) };
  const start = count > 0 ? lines.slice(0, count).join("") : text.slice(0, MAX_BYTES);
  return { name, text: attachedFile(name, withNotes(start, `This is only the start of ${lines.length} lines.`)) };
}
