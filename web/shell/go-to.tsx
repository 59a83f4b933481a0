import { Autocomplete } from "@base-ui/react/autocomplete";
import { Dialog } from "@base-ui/react/dialog";
import { Bot, CalendarClock, Inbox, Kanban, KeyRound, Search, Users, Workflow } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useList } from "../api/queries";
import { Modal } from "../ui/dialog";
import { firstLine } from "../ui/format";

export const PLACES = [
  ["/", "Needs you", Inbox],
  ["/jobs", "Jobs", Workflow],
  ["/issues", "Issues", Kanban],
  ["/squads", "Squads", Users],
  ["/agents", "Agents", Bot],
  ["/autopilots", "Autopilots", CalendarClock],
  ["/people", "People", KeyRound],
] as const;

/** How many of the newest issues and jobs can be found here. */
const RECENT = 100;

interface Destination {
  href: string;
  label: string;
  kind: string;
}

function Finder({ close }: { close(): void }): ReactNode {
  const issues = useList("GET /issues", {}, RECENT).data ?? [];
  const jobs = useList("GET /jobs", {}, RECENT).data ?? [];
  const squads = useList("GET /squads", {}).data ?? [];
  const all: Destination[] = [
    ...PLACES.map(([href, label]) => ({ href, label, kind: "page" })),
    ...issues.map(({ number, title }) => ({ href: `/issues/${number}`, label: `#${number} ${title}`, kind: "issue" })),
    ...squads.map(({ id, name }) => ({ href: `/squads/${id}`, label: name, kind: "squad" })),
    ...jobs.map(({ id, goal }) => ({ href: `/jobs/${id}`, label: firstLine(goal), kind: `job ${id}` })),
  ];
  function go({ href }: Destination): void {
    navigate(href);
    close();
  }
  return (
    <Autocomplete.Root
      inline
      open
      items={all}
      limit={12}
      autoHighlight="always"
      keepHighlight
      itemToStringValue={({ label, kind }) => `${label} ${kind}`}
    >
      <Autocomplete.Input
        aria-label="Go to"
        placeholder="A page, a squad, or a recent issue or job"
        className="input h-9"
      />
      <Autocomplete.Empty className="text-center text-dim empty:hidden">Nothing matches.</Autocomplete.Empty>
      <Autocomplete.List aria-label="Matches">
        {(each: Destination) => (
          <Autocomplete.Item
            key={each.href}
            value={each}
            onClick={() => go(each)}
            className="flex cursor-pointer items-baseline justify-between gap-3 rounded-md px-2 py-1.5 data-highlighted:bg-hover"
          >
            <span className="truncate">{each.label}</span>
            <span className="shrink-0 text-dim text-xs">{each.kind}</span>
          </Autocomplete.Item>
        )}
      </Autocomplete.List>
    </Autocomplete.Root>
  );
}

export function GoTo(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setOpen(true);
    }
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <Dialog.Root open={isOpen} onOpenChange={setOpen}>
      <Dialog.Trigger aria-label="Go to" title="Go to (Ctrl-K or ⌘K)" data-look="quiet" className="button ml-auto">
        <Search />
      </Dialog.Trigger>
      <Modal title="Go to">
        <Finder close={() => setOpen(false)} />
      </Modal>
    </Dialog.Root>
  );
}
