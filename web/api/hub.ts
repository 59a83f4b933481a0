import type { Change, Fragment } from "../../src/server/wire";
import { API_PATH } from "./client";

const RECONNECT_MS = 1000;
/** The server streams the fragments of at most this many jobs. */
const MOST_WATCHED = 50;

/** What a tab tells the hub: the jobs whose fragments it shows, or `null` while it needs nothing at all. */
export type Watched = string[] | null;
/** What the hub tells a tab. */
export type Note = Change | Fragment | { isOpen: boolean };

/** Holds one stream from the server for any number of tabs. Returns the function that adds a tab. */
export function createHub(): (tab: MessagePort) => void {
  const tabs = new Map<MessagePort, string[]>();
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function tell(note: Note): void {
    for (const [tab, jobs] of tabs) if (!("jobId" in note) || jobs.includes(note.jobId)) tab.postMessage(note);
  }

  function connect(): void {
    source?.close();
    clearTimeout(retry);
    if (tabs.size === 0) return;
    const jobs = [...new Set([...tabs.values()].flat())].slice(-MOST_WATCHED).join(",");
    source = new EventSource(`${API_PATH}/live?${new URLSearchParams({ jobs })}`);
    source.onopen = () => tell({ isOpen: true });
    source.onmessage = ({ data }) => tell(JSON.parse(data));
    source.onerror = () => {
      source?.close();
      tell({ isOpen: false });
      retry = setTimeout(connect, RECONNECT_MS);
    };
  }

  return (tab) => {
    tab.onmessage = ({ data: jobs }: MessageEvent<Watched>) => {
      const before = tabs.get(tab);
      if (jobs) tabs.set(tab, jobs);
      else tabs.delete(tab);
      // A new stream may cost the other tabs a fragment, so a tab that wants less than before does not cause one.
      const wantsMore = jobs && (!before || jobs.some((id) => !before.includes(id)));
      if (wantsMore || tabs.size === 0) connect();
    };
  };
}
