import { shellWord } from "../../types/text.js";
import { HOLE, isKnown, programOf } from "./shell-words.js";

/** What a program runs in its turn. */
export interface Inner {
  commands: string[][];
  scripts: string[];
  /** It runs its standard input as a script. */
  readsScript?: boolean;
  /** It may run something else than the above. */
  unsure?: boolean;
}

interface Syntax {
  /** The options that take a value. */
  valued?: string;
  /** The options whose value is a script. */
  script?: string;
  /** Words between the options and the command. */
  operands?: number;
}

const XARGS: Syntax = {
  valued:
    "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var",
};
const ENV: Syntax = { valued: "-u -C -P -a --unset --chdir --argv0", script: "-S --split-string" };

const WRAPPERS = new Map<string, Syntax>(
  Object.entries({
    builtin: {},
    busybox: {},
    caffeinate: { valued: "-t -w" },
    chroot: { valued: "--userspec --groups", operands: 1 },
    chrt: { valued: "-T -P -D", operands: 1 },
    command: {},
    doas: { valued: "-u -C" },
    exec: { valued: "-a" },
    flock: { valued: "-w -E --timeout --wait --conflict-exit-code", script: "-c --command", operands: 1 },
    ionice: { valued: "-c -n --class --classdata" },
    nice: { valued: "-n --adjustment" },
    nohup: {},
    npx: { valued: "-p -w --package --workspace", script: "-c --call" },
    script: { script: "-c --command", operands: 1 },
    setsid: {},
    stdbuf: { valued: "-i -o -e --input --output --error" },
    strace: { valued: "-a -b -e -E -I -o -O -p -P -s -S -u -X" },
    su: { valued: "-s -g -G --shell", script: "-c --command", operands: 1 },
    sudo: { valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir" },
    taskset: { operands: 1 },
    time: { valued: "-f -o --format --output" },
    timeout: { valued: "-s -k --signal --kill-after", operands: 1 },
    unshare: { valued: "-R -w -S -G" },
  }),
);

const SHELLS = new Set(["sh", "bash", "dash", "zsh", "ksh", "ash", "rbash"]);
const ASSIGNMENT = /^[^=/]+=/;

/** Wrappers that add no power to what they run, so that allowing the inner command is enough. */
export const PLAIN_WRAPPERS = new Set(["timeout", "nice", "nohup", "command", "stdbuf"]);

export function innerOf([name = "", ...args]: string[]): Inner | undefined {
  const program = programOf(name);
  if (SHELLS.has(program)) return shell(args);
  switch (program) {
    case "eval":
      return { commands: [], scripts: [args.filter((arg) => arg !== "--").join(" ")] };
    case "trap":
      return { commands: [], scripts: args.filter((arg) => !arg.startsWith("-")).slice(0, 1) };
    case "alias":
      return { commands: [], scripts: args.map((arg) => `${arg.replace(ASSIGNMENT, "")} ${HOLE}`) };
    case "watch":
      return { commands: [], scripts: [options(args, { valued: "-n -q --interval" }).rest.join(" ")] };
    case "source":
    case ".":
      return scriptFile(args.find((arg) => arg !== "--"));
    case "hash":
    case "parallel":
      return { commands: [], scripts: [], unsure: args.some((arg) => arg !== "-r") };
    case "find":
      return find(args);
    case "xargs":
      return xargs(args);
    case "env":
      return env(args);
  }
  const syntax = WRAPPERS.get(program);
  if (!syntax || (program === "command" && /^-p?[vV]/.test(args[0] ?? ""))) return undefined;
  const { rest, scripts, unsure } = options(args, syntax);
  return { commands: [program === "sudo" ? withoutAssignments(rest) : rest], scripts, unsure };
}

/** Reads options as getopt does, up to the first word that is neither one nor an operand. */
function options(args: string[], syntax: Syntax): { rest: string[]; scripts: string[]; unsure: boolean } {
  const scripted = syntax.script?.split(" ") ?? [];
  const valued = [...(syntax.valued?.split(" ") ?? []), ...scripted];
  const scripts: string[] = [];
  let operands = syntax.operands ?? 0;
  let next = 0;
  for (; next < args.length; next++) {
    const arg = args[next] ?? "";
    if (!arg.startsWith("-")) {
      if (operands-- > 0) continue;
      break;
    }
    const { option, attached } = valuedOption(arg, valued);
    if (option === undefined) continue;
    const value = attached ?? args[++next] ?? "";
    if (scripted.includes(option)) scripts.push(value);
  }
  return { rest: args.slice(next), scripts, unsure: !args.slice(0, next).every(isKnown) };
}

function valuedOption(arg: string, valued: string[]): { option?: string; attached?: string } {
  if (arg.startsWith("--")) {
    const [, name = "", attached] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    return { option: valued.find((option) => name !== "--" && option.startsWith(name)), attached };
  }
  const at = arg.split("").findIndex((letter) => valued.includes(`-${letter}`));
  return at < 0 ? {} : { option: `-${arg[at]}`, attached: arg.slice(at + 1) || undefined };
}

function shell(args: string[]): Inner {
  let next = 0;
  let flags = "";
  for (let arg = args[0]; arg !== undefined && /^[-+]/.test(arg); arg = args[++next]) {
    if (/^(--version|--help)$/.test(arg)) return { commands: [], scripts: [] };
    if (!arg.startsWith("--")) flags += arg;
    if (/^([-+][a-zA-Z]*[oO][a-zA-Z]*|--rcfile|--init-file)$/.test(arg)) next++;
  }
  const unsure = !args.slice(0, next).every(isKnown);
  if (flags.includes("c")) return { commands: [], scripts: args.slice(next, next + 1), unsure };
  const inner = scriptFile(flags.includes("s") ? undefined : args[next]);
  return { ...inner, unsure: unsure || inner.unsure };
}

/** A script in a file is a program like any other, and no rule sees into it. */
function scriptFile(path: string | undefined): Inner {
  const readsScript = path === undefined || path === "/dev/stdin";
  return { commands: [], scripts: [], readsScript, unsure: !readsScript && /\0|^\/(dev|proc)\//.test(path) };
}

function env(args: string[]): Inner {
  const { rest, scripts, unsure } = options(args, ENV);
  if (scripts.length === 0) return { commands: [withoutAssignments(rest)], scripts, unsure };
  return { commands: [], scripts: [["env", ...scripts, ...rest.map(shellWord)].join(" ")], unsure };
}

function withoutAssignments(words: string[]): string[] {
  const first = words.findIndex((word) => !ASSIGNMENT.test(word));
  return first < 0 ? [] : words.slice(first);
}

function xargs(args: string[]): Inner {
  const { rest, unsure } = options(args, XARGS);
  if (rest.length === 0) return { commands: [], scripts: [], unsure };
  const given = args.slice(0, args.length - rest.length).join(" ");
  const replace = /(?:^| )(?:-[0rtpx]*[IJ] ?(\S+)|-[0rtpx]*i(\S*)|--rep[a-z]*=?(\S*))/.exec(given);
  const mark = replace && (replace[1] || replace[2] || replace[3] || "{}");
  return { commands: [mark ? rest.map((word) => word.replaceAll(mark, HOLE)) : [...rest, HOLE]], scripts: [], unsure };
}

function find(args: string[]): Inner {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const [index, arg] of args.entries()) {
    if (open && (arg === ";" || (arg === "+" && args[index - 1] === "{}"))) open = undefined;
    else if (open) open.push(arg.replaceAll("{}", HOLE));
    else if (/^-(exec|ok)(dir)?$/.test(arg)) {
      open = [];
      commands.push(open);
    }
  }
  return { commands, scripts: [] };
}
