import type { Environment } from "../../types/json.js";
import { shellWord } from "../../types/text.js";
import { type Pane, type Terminal, toolOf } from "./terminal.js";

/** Splits the person's own session with `it2`, and after that only the panes that came of it. */
export function itermTerminal(env: Environment): Terminal {
  const it2 = toolOf("it2", env);
  /** The one that was split longest ago comes first. */
  const own = new Set<string>();

  return {
    async open(command): Promise<Pane> {
      const [oldest] = own;
      // The variable reads `w0t0p0:ID`.
      const target = oldest ?? env.ITERM_SESSION_ID?.split(":").at(-1);
      if (!target) throw new Error("This terminal is not iTerm2.");
      const answer = await it2("session", "split", "--session", target, ...(oldest ? [] : ["--vertical"]));
      const id = /Created new pane: (\S+)/.exec(answer)?.[1];
      if (!id) throw new Error(`it2 named no new pane. It said: ${answer}`);
      own.add(id);
      if (own.delete(target)) own.add(target);

      const close = (): Promise<unknown> => {
        own.delete(id);
        // Most profiles close a session whose program has ended, and then there is nothing to close.
        return it2("session", "close", "--force", "--session", id).catch(() => {});
      };
      // A new pane runs a shell, so the command has to be typed.
      await it2("session", "run", "--session", id, `exec ${command.map(shellWord).join(" ")}`).catch(async (error) => {
        await close();
        throw error;
      });
      return { close };
    },
  };
}
