import { join } from "node:path";
import { addBackground, stopOwnBackground } from "../../kernel/commands/background.js";
import { taskInHand } from "../../kernel/commands/runs.js";
import { SHARED_SITE } from "../../kernel/rules/placement.js";
import type { BackgroundCommand } from "../../store/schema.js";
import type { BackgroundCommands } from "../../tools/tool.js";
import { head } from "../../types/text.js";
import { CommandLog, endOfLog } from "../../workspace/command-log.js";
import { startShell } from "../../workspace/sandbox/background.js";
import { endCommand } from "../background/ending.js";
import { keepBaseline } from "../background/unobserved.js";
import type { Run } from "./run.js";

/** Every command of a job reads the job's row, so only this much of a command's text is kept there. */
const COMMAND_CHARS = 500;

/** How a run's calls start and stop its member's background commands. The process holds them, and not the run. */
export function backgroundOf(run: Run): BackgroundCommands {
  const { context, jobId, processes, signal, redact } = run;
  const isPersons = run.workspace.site === SHARED_SITE;
  return {
    async start({ command, network }, scope) {
      const task = taskInHand(run.state);
      if (isPersons && task.writes) await keepBaseline(context, run.state.job);
      // A worktree is removed when its turn is accepted.
      const outlivesTurn = isPersons && task.kind === "root" && run.state.job.setup.conversation === true;
      const fields = { command: head(redact(command), COMMAND_CHARS), node: context.node, outlivesTurn };
      const logOf = (name: string): string => join(scope.scratch, "background", `${name}.log`);

      let record!: BackgroundCommand;
      let log!: CommandLog;
      const shell = await startShell({ command, network, scope, processes, signal }, async (process) => {
        record = await run.act(async (tx, state) => {
          const added = addBackground(tx, state.member, taskInHand(state), { ...fields, process }, logOf);
          // Inside the command, so that a log which cannot be made leaves no record.
          log = new CommandLog(added.log, redact);
          return added;
        });
      });
      const exit = shell
        .follow((text) => log.add(text))
        .then((code) => {
          log.close();
          return { code, output: endOfLog(record.log) };
        });
      context.background.add(jobId, record.name, shell.end, exit);
      return { name: record.name, log: record.log, reach: shell.reach, outlivesTurn };
    },
    async stop(name) {
      const record = await run.act(async (tx, { member }) => stopOwnBackground(tx, member, name));
      await endCommand(context, jobId, record);
      return { log: record.log };
    },
  };
}
