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

/** A saved comment as the box shows it. Its links stay as they are if names alone would not give the same text back. */
export function withNames(body: string): { text: string; picked: Pick<Mention, "name" | "mention">[] } {
  const picked: Pick<Mention, "name" | "mention">[] = [];
  const text = body.replace(/\[@((?:\\.|[^\\\]]){1,400})\]\(mention:[\w/-]+\)/g, (mention, label: string) => {
    const name = label.replace(/\\(.)/g, "$1");
    picked.push({ name, mention });
    return `@${name}`;
  });
  return withMentions(text, picked) === body ? { text, picked } : { text: body, picked: [] };
}
