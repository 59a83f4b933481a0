import { Bot, CalendarClock, Inbox, Kanban, KeyRound, Users, Workflow } from "lucide-react";

export const PLACES = [
  ["/", "Needs you", Inbox],
  ["/jobs", "Jobs", Workflow],
  ["/issues", "Issues", Kanban],
  ["/squads", "Squads", Users],
  ["/agents", "Agents", Bot],
  ["/autopilots", "Autopilots", CalendarClock],
  ["/people", "People", KeyRound],
] as const;
