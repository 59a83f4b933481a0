import type { Query } from "../statement.js";

export function squads(): Query[] {
  return [];
}
