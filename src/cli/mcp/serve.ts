import { finished } from "node:stream/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { MusterOptions } from "../../api.js";
import { loadRules } from "../../config/project.js";
import { openHost } from "../../open.js";
import { listsOf } from "../../protocols/catalog.js";
import { CATALOG } from "../../protocols/catalog-text.js";
import { INSTRUCTIONS } from "../../protocols/client/text.js";
import type { Host } from "../../runtime/host.js";
import { projectOf } from "../../runtime/project.js";
import { parseArgs, specOf } from "../../tools/arguments.js";
import { decideTool } from "../../tools/gate.js";
import { toolServer } from "../../tools/mcp/server-tools.js";
import { basePolicy } from "../../tools/policy.js";
import type { JsonObject } from "../../types/json.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { head, listed, paragraphs } from "../../types/text.js";
import type { ToolResult } from "../../types/transcript.js";
import type { Caller } from "./jobs.js";
import { ClientJobs, type Terms } from "./jobs.js";
import { clientTools } from "./tools.js";

/** A client does not say what its model is, so this is the window of an unknown one. */
const CLIENT_WINDOW = 128_000;
const NO_MODEL = "Or have the person add --runner claude (or codex, opencode, gemini) to the `muster mcp` command.";

/** Serves one client on standard input and output, until it goes away or `signal` says so. */
export async function serveClient(options: MusterOptions, terms: Terms, signal: AbortSignal): Promise<void> {
  const host = await openHost(options);
  const jobs = new ClientJobs(host, terms);
  const calls = new Set<Promise<unknown>>();
  const leaving = new AbortController();
  // What is wrong with the project's files is told by the first call, where the client's model sees it.
  const project = await projectOf(host, host.dir, null).catch(() => null);
  const catalog = { profiles: [...(project?.profiles.values() ?? [])], skills: [] };
  const instructions = paragraphs(INSTRUCTIONS, listsOf(catalog, CLIENT_WINDOW, CATALOG.moreForClient).profiles);

  function call(name: string, args: JsonObject, waits: AbortSignal, progress: Caller["progress"]): Promise<ToolResult> {
    const result = answer(host, jobs, name, args, { progress, signal: AbortSignal.any([waits, leaving.signal]) });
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

/** A client cannot wait for an approval, so a rule that asks refuses. */
async function checkRules({ dir, home, env, options }: Host, tool: string): Promise<void> {
  const policy = basePolicy(await loadRules({ dir, home, env, trust: options.trust }));
  const decision = decideTool(tool, false, { policy, granted: [] });
  if (decision.verdict === "allow") return;
  throw new Refusal(
    "not_allowed",
    `${decision.reason}${decision.verdict === "ask" ? " Nobody can be asked from here." : ""}`,
  );
}

async function answer(
  host: Host,
  jobs: ClientJobs,
  name: string,
  args: JsonObject,
  caller: Caller,
): Promise<ToolResult> {
  try {
    const tool = clientTools.find((each) => each.name === name);
    const known = listed(clientTools.map((each) => each.name));
    if (!tool) throw new Refusal("unknown_tool", `There is no tool "${head(name, 80)}". The tools are: ${known}.`);
    await checkRules(host, name);
    return { text: await tool.run(parseArgs(tool, args), jobs, caller), isError: false };
  } catch (error) {
    const hasNoModel = error instanceof Refusal && error.code === "no_model";
    return { text: paragraphs(messageOf(error), hasNoModel && NO_MODEL), isError: true };
  }
}
