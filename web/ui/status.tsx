import {
  Archive,
  Ban,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleX,
  Clock,
  Contrast,
  Eye,
  LoaderCircle,
  type LucideIcon,
  RotateCcw,
  ShieldAlert,
  ShieldCheck,
  Trophy,
  WifiOff,
} from "lucide-react";
import type { ReactNode } from "react";

/** A shape and a word for each state, so that none is told by colour alone. */
const STATES = {
  pending: ["Pending", CircleDashed, "text-dim"],
  claimable: ["Ready", Circle, "text-dim"],
  blocked: ["Blocked", CircleAlert, "text-warn"],
  running: ["Running", LoaderCircle, "text-busy"],
  waiting: ["Waiting", Clock, "text-dim"],
  paused: ["Needs you", CirclePause, "text-warn"],
  completed: ["Completed", CircleCheck, "text-good"],
  stale: ["Stale", RotateCcw, "text-warn"],
  failed: ["Failed", CircleX, "text-bad"],
  cancelled: ["Cancelled", Ban, "text-dim"],

  checked: ["Checked", ShieldCheck, "text-good"],
  unchecked: ["Not checked", ShieldAlert, "text-warn"],
  passed: ["Passed", CircleCheck, "text-good"],
  accepted: ["Accepted", CircleCheck, "text-good"],
  picked: ["Picked", Trophy, "text-good"],
  revise: ["Sent back", RotateCcw, "text-warn"],
  rejected: ["Rejected", CircleX, "text-bad"],

  backlog: ["Backlog", CircleDashed, "text-dim"],
  todo: ["To do", Circle, "text-dim"],
  in_progress: ["In progress", Contrast, "text-busy"],
  in_review: ["In review", Eye, "text-warn"],
  done: ["Done", CircleCheck, "text-good"],

  spawning: ["Starting", CircleDashed, "text-dim"],
  working: ["Working", LoaderCircle, "text-busy"],
  idle: ["Idle", Circle, "text-dim"],
  offline: ["Offline", WifiOff, "text-warn"],
  archived: ["Archived", Archive, "text-dim"],

  queued: ["Queued", CircleDot, "text-dim"],
  coalesced: ["Joined the queued job of", CircleDot, "text-dim"],
  deferred: ["Deferred", Clock, "text-dim"],
  fired: ["Fired", CircleCheck, "text-good"],
  skipped: ["Skipped", Ban, "text-dim"],
  on: ["On", CircleCheck, "text-good"],
  off: ["Off", CirclePause, "text-dim"],
} satisfies Record<string, [string, LucideIcon, string]>;

export type State = keyof typeof STATES;

export function labelOf(state: State): string {
  return STATES[state][0];
}

/** With `bare`, the word is left to screen readers and the tooltip. */
export function Status({
  state,
  bare,
  className = "",
}: {
  state: State;
  bare?: boolean;
  className?: string;
}): ReactNode {
  const [label, Icon, tone] = STATES[state];
  return (
    <span
      title={bare ? label : undefined}
      className={`relative inline-flex h-5 shrink-0 items-center gap-1.5 whitespace-nowrap align-top font-medium ${tone} ${className}`}
    >
      <Icon className={Icon === LoaderCircle ? "motion-safe:animate-[spin_2s_linear_infinite]" : undefined} />
      <span className={bare ? "sr-only" : undefined}>{label}</span>
    </span>
  );
}
