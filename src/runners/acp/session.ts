import { type NewSessionResponse, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import type { ToolEndpoint } from "../../tools/mcp/server.js";
import type { Profile } from "../../types/profile.js";
import { RunFault, type RunHandle } from "../runner.js";
import type { Agent } from "./agent.js";
import { failure } from "./faults.js";
import { presetOf } from "./presets.js";
import { SERVER, type Setup } from "./setup.js";

/** What outlasts a run. */
export type Saved = {
  id: string;
  dir: string;
  /** The agent has had everything in the transcript up to this entry. */
  seen: number;
  /** The running total that the agent last reported. */
  costUsd: number;
  /** Whether a turn was under way. If the next run finds it so, that turn was cut short. */
  inTurn: boolean;
};

export interface Session extends Saved {
  /** Whether the agent still has the member's earlier turns. */
  resumed: boolean;
  /** Whether it took the instructions as a system prompt. If not, they open its first prompt. */
  instructed: boolean;
  steers: boolean;
  /** Whether a prompt may hold images. */
  takesImages: boolean;
}

interface Opening {
  run: RunHandle;
  profile: Profile;
  instructions: string;
  agent: Agent;
  setup: Setup;
  endpoint: ToolEndpoint;
  saved: Saved | null;
}

/** Takes up the member's session where the agent still has it, and otherwise starts one. */
export async function openSession(opening: Opening): Promise<Session> {
  const { run, profile, instructions, agent, setup, endpoint, saved } = opening;
  const hello = await agent.ask((it) =>
    it.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      // Codex reports what a command printed only to a client that says this.
      clientCapabilities: { _meta: { terminal_output_delta: profile.runner === "codex" } },
      clientInfo: { name: "muster", version: "1" },
    }),
  );
  const { loadSession, mcpCapabilities, promptCapabilities, sessionCapabilities } = hello.agentCapabilities ?? {};
  if (hello.protocolVersion !== PROTOCOL_VERSION || !mcpCapabilities?.http) {
    const need = `version ${PROTOCOL_VERSION} of the Agent Client Protocol with MCP servers over HTTP`;
    throw failure("agent_protocol", `${presetOf(profile).title} does not offer ${need}. Update it.`);
  }

  const carried = new Set(setup.carries);
  const appends = !carried.has("instructions") && Boolean(sessionCapabilities?.systemPrompt);
  const headers = [{ name: "Authorization", value: endpoint.authorization }];
  const request = {
    cwd: run.dir,
    mcpServers: carried.has("tools") ? [] : [{ type: "http" as const, name: SERVER, url: endpoint.url, headers }],
    ...(appends && { systemPrompt: { mode: "append", content: [{ type: "text" as const, text: instructions }] } }),
    _meta: setup.meta,
  };
  const traits = {
    dir: run.dir,
    instructed: appends || carried.has("instructions"),
    steers: (hello._meta?.steering as { supported?: boolean } | undefined)?.supported === true,
    takesImages: promptCapabilities?.image === true,
  };

  // Agents tie a session to its folder: taken up elsewhere, it would go on writing in the old one.
  if (saved?.dir === run.dir) {
    const methods = [sessionCapabilities?.resume && "session/resume", loadSession && "session/load"];
    for (const method of methods.filter((each) => typeof each === "string")) {
      const answer = await agent
        .ask((it) => it.request<Partial<NewSessionResponse> | null>(method, { ...request, sessionId: saved.id }))
        .catch((error) => (error instanceof RunFault && !agent.failed ? undefined : Promise.reject(error)));
      if (answer === undefined) continue;
      await configure(opening, { ...answer, sessionId: saved.id });
      return { ...saved, ...traits, resumed: true };
    }
  }
  const answer = await agent.ask((it) => it.request<NewSessionResponse>("session/new", request));
  await configure(opening, answer);
  return { id: answer.sessionId, seen: 0, costUsd: 0, inTurn: false, ...traits, resumed: false };
}

async function configure({ agent, profile, setup }: Opening, session: NewSessionResponse): Promise<void> {
  const { sessionId } = session;
  const modeId = setup.mode;
  if (modeId) await agent.ask((it) => it.request("session/set_mode", { sessionId, modeId }));

  let options = session.configOptions;
  for (const [setting, category] of [
    ["model", "model"],
    ["effort", "thought_level"],
  ] as const) {
    const value = profile[setting];
    const configId = options?.find((option) => option.category === category)?.id;
    if (!value || !configId || setup.carries?.includes(setting)) continue;
    const answer = await agent.ask((it) => it.request("session/set_config_option", { sessionId, configId, value }));
    options = answer.configOptions;
  }
}
