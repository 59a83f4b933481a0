import type { Environment } from "../../types/json.js";
import { type Pane, type Terminal, toolOf } from "./terminal.js";

/** The pane option that marks a pane as a job's. Ids would not do: a restarted server hands them out again. */
const MARK = "@muster-job";
const PRINT_ID = ["-d", "-P", "-F", "#{pane_id}"];
/** A half with fewer cells than this cannot be read, so the pane gets a new window. */
const FEWEST_CELLS = 800;

interface Area {
  id: string;
  width: number;
  height: number;
  job: string;
  session: string;
}

function sessionOf(jobId: string): string {
  return `muster-${jobId}`;
}

export function howToAttach(jobId: string): string {
  return `The members run in tmux. Watch them with: tmux attach -t ${sessionOf(jobId)}`;
}

/** Inside tmux, panes share the person's window. Outside, they get a session. A pane closes when its process ends. */
export function tmuxTerminal(env: Environment, jobId: string): Terminal {
  const tmux = toolOf("tmux", env);
  const session = sessionOf(jobId);

  async function areas(): Promise<Area[]> {
    const format = `#{pane_id} #{pane_width} #{pane_height} #{${MARK}} #{session_name}`;
    // With no server there are no panes. Any other fault shows when one is opened.
    const listing = await tmux("list-panes", "-a", "-F", format).catch(() => "");
    return listing.split("\n").map((line) => {
      const [id = "", width, height, job = "", ...name] = line.split(" ");
      return { id, width: Number(width), height: Number(height), job, session: name.join(" ") };
    });
  }

  async function place(command: string[]): Promise<{ id: string; isOwnWindow: boolean; directions?: string }> {
    const all = await areas();
    const own = all.filter(({ job }) => job === jobId).sort((left, right) => cellsOf(right) - cellsOf(left));
    const here = env.TMUX ? all.find(({ id }) => id === env.TMUX_PANE) : undefined;
    const roomiest = own[0] ?? here;
    if (roomiest && cellsOf(roomiest) / 2 >= FEWEST_CELLS) {
      // A cell is about twice as high as it is wide, and text wants wide panes.
      const way = roomiest.width >= Math.max(120, roomiest.height * 3) ? "-h" : "-v";
      return { id: await tmux("split-window", way, "-t", roomiest.id, ...PRINT_ID, ...command), isOwnWindow: false };
    }
    const within = (roomiest ?? all.find((each) => each.session === session))?.session;
    const window = [...PRINT_ID, "-n", "muster", ...command];
    if (within) return { id: await tmux("new-window", "-t", `=${within}:`, ...window), isOwnWindow: true };
    const id = await tmux("new-session", "-s", session, "-x", "200", "-y", "50", ...window);
    return { id, isOwnWindow: true, directions: howToAttach(jobId) };
  }

  return {
    async open(command): Promise<Pane> {
      // To tmux, an argument that ends in a semicolon ends the command.
      const { id, isOwnWindow, directions } = await place(command.map((word) => word.replace(/;$/, "\\;")));
      const set = (scope: string, ...option: string[]): string[] => ["set-option", scope, "-t", id, ...option, ";"];
      const titles = isOwnWindow ? set("-w", "pane-border-status", "top") : [];
      await tmux(...set("-p", MARK, jobId), ...set("-p", "remain-on-exit", "off"), ...titles);
      return { directions };
    },
  };
}

function cellsOf({ width, height }: Area): number {
  return width * height;
}
