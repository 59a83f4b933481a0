import { Bot, GitPullRequest, Users } from "lucide-react";
import type { ReactNode } from "react";

interface Someone {
  name: string;
  type?: string;
  avatar?: string | null;
}

/** People are round; agents and squads are square. */
export function Avatar({ name, type = "user", avatar }: Someone): ReactNode {
  const shape = type === "user" ? "rounded-full bg-brand text-white" : "rounded-md bg-hover text-dim";
  const icon = type === "squad" ? <Users /> : type === "forge" ? <GitPullRequest /> : <Bot />;
  const face = type === "user" ? [...name][0]?.toUpperCase() : icon;
  return (
    <span
      aria-hidden
      className={`inline-grid size-5 shrink-0 place-items-center overflow-hidden font-semibold text-[0.625rem] ${shape}`}
    >
      {avatar ?? face}
    </span>
  );
}

export function Named({ who }: { who: Someone }): ReactNode {
  return (
    <span className="inline-flex min-w-0 max-w-full items-center gap-1.5 align-top">
      <Avatar {...who} />
      <span className="truncate font-medium">{who.name}</span>
    </span>
  );
}
