import { LogOut, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Me } from "../../src/server/wire";
import { api } from "../api/client";
import { useLive } from "../api/live";
import { useNeeds } from "../needs/use-needs";
import { ActionButton } from "../ui/actions";
import { Avatar } from "../ui/avatar";
import { GoTo, PLACES } from "./go-to";
import mark from "./mark.svg";

async function signOut(): Promise<void> {
  await api("DELETE /session", {});
  // The next person to sign in here must not find this one's drafts.
  sessionStorage.clear();
}

export function Sidebar({ me }: { me: Me }): ReactNode {
  const [path] = useLocation();
  const isLive = useLive();
  const { count } = useNeeds();
  return (
    <header className="grid shrink-0 grid-cols-[auto_1fr] gap-x-4 gap-y-1 border-b bg-panel p-2 md:flex md:w-52 md:flex-col md:border-r md:border-b-0">
      <p className="flex h-8 items-center gap-2 pl-2 font-semibold md:mb-2">
        <img src={mark} alt="" className="size-5" /> Muster <GoTo />
      </p>
      <nav
        aria-label="Main"
        className="col-span-2 row-start-2 flex justify-between gap-0.5 md:flex-1 md:flex-col md:justify-start"
      >
        {PLACES.map(([href, label, Icon]) => (
          <Link
            key={href}
            href={href}
            aria-current={path.split("/")[1] === href.slice(1) ? "page" : undefined}
            className="relative flex items-center whitespace-nowrap rounded-md font-medium text-dim hover:bg-hover aria-[current]:bg-hover aria-[current]:text-ink max-md:flex-auto max-md:flex-col max-md:pt-1.5 max-md:text-[0.6875rem] md:h-8 md:gap-2 md:px-2.5"
          >
            <Icon />
            {label}
            {href === "/" && count > 0 && (
              <span className="ml-auto rounded-full bg-brand px-1.5 text-white text-xs max-md:absolute max-md:top-0 max-md:right-0">
                {count}
              </span>
            )}
          </Link>
        ))}
      </nav>
      <div className="flex min-w-0 items-center justify-end gap-2 pl-2 md:flex-wrap md:justify-start">
        <p role="status" className="flex items-center gap-2 text-warn md:w-full">
          {!isLive && (
            <>
              <WifiOff /> Reconnecting…
            </>
          )}
        </p>
        <Avatar name={me.name} />
        <span className="truncate md:flex-1">{me.name}</span>
        <ActionButton look="quiet" aria-label="Sign out" title="Sign out" act={signOut}>
          <LogOut />
        </ActionButton>
      </div>
    </header>
  );
}
