import type { Change, FileState } from "../../types/delivery.js";

/**
 * Whether a file holds a change of the person's that a member has not read. `history` is what the job did to the file,
 * `seen` the content that the member last read or wrote, and `isNew` says that the file has changed since the job began.
 */
export function holdsUnreadChange(history: Change[], now: FileState, isNew: boolean, seen?: string): boolean {
  /** The contents that have the person's latest change in them. */
  let since: (string | undefined)[] | undefined;
  let last: Change | undefined;
  for (const change of history) {
    if (last && last.after?.blob !== change.before?.blob) since = change.before ? [change.before.blob] : undefined;
    since?.push(change.after?.blob);
    last = change;
  }
  if (last ? last.after?.blob !== now.blob : isNew) since = [now.blob];
  return since !== undefined && (seen === undefined || !since.includes(seen));
}
