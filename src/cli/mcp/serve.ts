import { finished } from "node:stream/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { MusterOptions } from "../../api.js";
import { openHost } from "../../open.js";
import { INSTRUCTIONS } from "../../protocols/client/text.js";
import { profileList } from "../../protocols/subagent/text.js";
import { projectOf } from "../../runtime/project.js";
import { parseArgs, specOf } from "../../tools/arguments.js";
import { toolServer } from "../../tools/mcp/server-tools.js";
import type { JsonObject } from "../../types/json.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { head, listed, paragraphs } from "../../types/text.js";
import type { ToolResult } from "../../types/transcript.js";
import type { Caller } from "./jobs.js";
import { ClientJobs, type Terms } from "./jobs.js";
import { clientTools } from "./tools.js";

const NO_MODEL = "Or have the person add --runner claude (or codex, opencode, gemini) to the `muster mcp` command.";

/** Serves one client on standard input and output, until it goes away or `signal` says so. */
export async function serveClient(options: MusterOptions, terms: Terms, signal: AbortSignal): Promise<void> {
  const host = await openHost(options);
  const jobs = new ClientJobs(host, terms);
  const calls = new Set<Promise<unknown>>();
  const leaving = new AbortController();
  // What is wrong with the project's files is told by the first call, where the client's model sees it.
  const project = await projectOf(host, host.dir, null).catch(() => null);
  const instructions = paragraphs(INSTRUCTIONS, project && profileList([...project.profiles.values()]));

  function call(name: string, args: JsonObject, waits: AbortSignal, progress: Caller["progress"]): Promise<ToolResult> {
    const result = answer(jobs, name, args, { progress, signal: AbortSignal.any([waits, leaving.signal]) });
    calls.add(result);
    return result.finally(() => calls.delete(result));
  }

  const connection = serveStdio(() => toolServer("muster", clientTools.map(specOf), call, instructions));
  await finished(process.stdin, { signal, writable: false }).catch(() => {});
  leaving.abort();
  // A job that is being started gets its process first.
  await Promise.all(calls);
  await connection.close();
  await host.close();
}

async function answer(jobs: ClientJobs, name: string, args: JsonObject, caller: Caller): Promise<ToolResult> {
  try {
    const tool = clientTools.find((each) => each.name === name);
    const known = listed(clientTools.map((each) => each.name));
    if (!tool) throw new Refusal("unknown_tool", `There is no tool "${head(name, 80)}". The tools are: ${known}.`);
    return { text: await tool.run(parseArgs(tool, args), jobs, caller), isError: false };
  } catch (error) {
    const hasNoModel = error instanceof Refusal && error.code === "no_model";
    return { text: paragraphs(messageOf(error), hasNoModel && NO_MODEL), isError: true };
  }
}
