import { existsSync } from "node:fs";
import { basename, parse } from "node:path";
import { nearest } from "../../config/near-miss.js";
import { Refusal } from "../../types/refusal.js";
import { ancestorsOf } from "../../workspace/files.js";
import { relativeTo } from "../../workspace/paths.js";
import { decideRead, locate, type Target } from "../gate/files.js";
import { offers } from "../policy.js";
import type { ToolContext } from "../tool.js";
import { reach } from "./files.js";
import { ripgrep, visibility } from "./ripgrep.js";

const MAX_NAMED = 5;
/** A hint is not worth a walk of a whole huge tree. */
const MAX_SEARCHED = 50_000;

/** Like `reach`, for a path that must exist. The refusal names the paths that may have been meant. */
export async function reachExisting(context: ToolContext, path: string, kind: "read" | "write"): Promise<Target> {
  const target = await reach(context.scope, path, kind);
  if (existsSync(target.absolute)) return target;
  const near = await nearPaths(target, context).catch(() => []);
  const advice = near.length > 0 ? `Similar paths: ${near.join(", ")}` : "Look for it with find.";
  throw new Refusal("no_such_file", `${path} does not exist. ${advice}`);
}

async function nearPaths({ absolute }: Target, context: ToolContext): Promise<string[]> {
  const { scope } = context;
  const top = await locate(scope, ".");
  const mayList = ["read", "find"].some((tool) => offers(scope.policy, tool));
  if (!mayList || decideRead(top, scope).verdict !== "allow") return [];
  const isVisible = visibility(top, scope);
  const wanted = parse(absolute);
  const isNear = (path: string): boolean =>
    parse(path).name.toLowerCase() === wanted.name.toLowerCase() || !!nearest(wanted.base, [basename(path)]);

  const found = new Set<string>();
  let searched = 0;
  for await (const file of ripgrep(["--files"], top, context)) {
    const path = relativeTo(scope.dir, file) ?? ".";
    const near = [path, ...ancestorsOf(path)].filter((each) => !found.has(each) && isNear(each));
    if (near.length > 0 && isVisible(file)) for (const each of near) found.add(each);
    if (++searched === MAX_SEARCHED) break;
  }
  const parts = new Set(absolute.split("/"));
  const likeness = (path: string): number =>
    (basename(path) === wanted.base ? 1 : 0) + path.split("/").filter((part) => parts.has(part)).length;
  return [...found].sort((left, right) => likeness(right) - likeness(left)).slice(0, MAX_NAMED);
}
