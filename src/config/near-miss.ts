/** The known word that `word` is probably a slip for: another letter case or separator, or a typo or two. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const typed = foldName(word);
  let best: string | undefined;
  let least = typed.length > 6 ? 3 : 2;
  for (const candidate of known) {
    const folded = foldName(candidate);
    const edits = Math.abs(folded.length - typed.length) < least ? distance(typed, folded) : least;
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** A name without its case and separators, so that `oldText` is `old_text`. */
export function foldName(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

/** Insertions, deletions, replacements and swaps of neighbours. */
function distance(left: string, right: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? 0));
  for (let i = 1; i <= left.length; i++) {
    const row: number[] = [];
    rows[i] = row;
    for (let j = 1; j <= right.length; j++) {
      const swapped = i > 1 && j > 1 && left[i - 1] === right[j - 2] && left[i - 2] === right[j - 1];
      const replaced = at(i - 1, j - 1) + (left[i - 1] === right[j - 1] ? 0 : 1);
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped ? at(i - 2, j - 2) + 1 : replaced);
    }
  }
  return at(left.length, right.length);
}
