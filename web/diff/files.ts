import { type FileData, parseDiff } from "react-diff-view";
import { plain } from "../ui/format";

export interface ChangedFile extends Pick<FileData, "type" | "hunks"> {
  path: string;
  /** What happened to it, other than a change of its lines. */
  labels: string[];
}

const LABELS = [
  ["new", /^new file mode /m],
  ["deleted", /^deleted file mode /m],
  ["renamed", /^rename to /m],
  ["mode changed", /^old mode /m],
  ["link", / 120000$/m],
  ["binary", /^(GIT binary patch$|Binary files )/m],
] as const;

/** Git quotes an unusual name as C would, with its bytes in octal. */
function unquoted(name: string): string {
  const escapes: Record<string, string> = { t: "\t", n: "\n", r: "\r" };
  return name.replace(/(?:\\[0-7]{3})+|\\(.)/g, (all, char?: string) => {
    if (char) return escapes[char] ?? char;
    const bytes = all.slice(1).split("\\");
    return new TextDecoder().decode(Uint8Array.from(bytes, (octal) => Number.parseInt(octal, 8)));
  });
}

function pathIn(header: string): string {
  const names = /^diff --git (.*)/.exec(header)?.[1] ?? "";
  // A name may hold spaces, but unless the file was renamed, the line has the same one twice.
  const name = /^rename to (.*)/m.exec(header)?.[1] ?? names.slice((names.length + 1) / 2).replace("b/", "");
  return name.startsWith('"') ? unquoted(name.slice(1, -1)) : name;
}

/** The parser is right only about lines, so all else is read from each file's header. */
export function filesOf(patch: string): ChangedFile[] {
  const parts = patch.split(/(?<=^|\n)(?=diff --git )/).filter((part) => part.startsWith("diff --git "));
  return parts.map((part) => {
    const [header = ""] = part.split("\n@@ ", 1);
    const labels = LABELS.filter(([, sign]) => sign.test(header)).map(([label]) => label);
    const [parsed] = header === part ? [] : parseDiff(plain(part));
    return { path: plain(pathIn(header)), labels, type: parsed?.type ?? "modify", hunks: parsed?.hunks ?? [] };
  });
}
