import { readFileSync, statSync } from "node:fs";
import { messageOf, Refusal } from "../types/refusal.js";

/** A file's text with no BOM and with `\n` line ends, or `undefined` if there is no such file. */
export function readText(path: string, maxBytes: number): string | undefined {
  const bytes = readBytes(path, maxBytes);
  if (bytes === undefined) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Refusal("bad_encoding", `${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

function readBytes(path: string, maxBytes: number): Buffer | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Refusal("unreadable_file", `${path} is not an ordinary file. Give a file's path.`);
    if (stats.size > maxBytes) {
      const advice = "Make it smaller, or raise limits.fileBytes in the settings.";
      throw new Refusal("file_too_large", `${path} is ${stats.size} bytes, over the limit of ${maxBytes}. ${advice}`);
    }
    return readFileSync(path);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new Refusal("unreadable_file", `${path} cannot be read: ${messageOf(error)}`);
  }
}
