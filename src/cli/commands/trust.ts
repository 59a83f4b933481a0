import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command } from "../command.js";
import { type OpenFlags, projectDir } from "../open.js";

export function addTrust(program: Command, cli: Cli): void {
  command(program, "trust", "Let the project's own files run commands and loosen rules", ["", "--revoke"])
    .option("--revoke", "take the trust back")
    .action(async (flags: OpenFlags & { revoke?: boolean }) => {
      const { resolveHome } = await import("../../config/files.js");
      const { revokeTrust, trustProject } = await import("../../config/project.js");
      const place = { dir: projectDir(flags), home: resolveHome(cli.env), env: cli.env };
      if (flags.revoke) {
        await revokeTrust(place);
        return cli.out.line(`Nothing in ${place.dir} is trusted now.`);
      }
      const parts = await trustProject(place);
      if (parts.length === 0) return cli.out.line(`Nothing in ${place.dir} needs trust.`);
      cli.out.lines([`Trusted in ${place.dir}, until they change:`, ...parts.map((part) => `  ${part}`)]);
    });
}
