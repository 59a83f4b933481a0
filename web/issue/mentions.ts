import type { Mention } from "../../src/server/wire";

/** The start of a name that is being typed after an `@`, just before the caret. */
export function typedName(beforeCaret: string): string | undefined {
  return /(?:^|[\s(])@([^\s@]*)$/.exec(beforeCaret)?.[1];
}

/** The box shows `@Name`. Only a name that was picked from the list becomes a mention; any other stays text. */
export function withMentions(text: string, picked: Pick<Mention, "name" | "mention">[]): string {
  const longestFirst = picked.toSorted((left, right) => right.name.length - left.name.length);
  return text
    .split(/(?<=^|[\s(])(?=@)/)
    .map((piece) => {
      const found = longestFirst.find(
        ({ name }) => piece.startsWith(`@${name}`) && !/^[\p{L}\p{N}_-]/u.test(piece.slice(name.length + 1)),
      );
      return found ? found.mention + piece.slice(found.name.length + 1) : piece;
    })
    .join("");
}
