import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";

/** Fills in `${VAR}` and `${VAR:-default}`. An unset variable with no default is refused by name. */
export function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    const found = Object.hasOwn(env, name) ? env[name] : undefined;
    const value = fallback === undefined ? found : found || fallback;
    if (value !== undefined) return value;
    throw new Refusal("unset_variable", `${name} is not set. Export it, or give a default: \${${name}:-value}.`);
  });
}
