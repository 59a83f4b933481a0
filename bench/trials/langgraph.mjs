// LangGraph's functional API and `createAgent`, saving to SQLite before they go on, as Muster does.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { entrypoint, task } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { AIMessage, createAgent, tool } from "langchain";
import { z } from "zod";
import { measure, megabytesOf } from "../meter.mjs";
import { RESULT, toolResult } from "../shapes.mjs";
import { inOrder, measureGraph, pause, WARM_UP } from "./graph.mjs";

const newThread = () => ({ configurable: { thread_id: randomUUID() }, durability: "sync", recursionLimit: 10_000 });

function openSaver(file) {
  const saver = SqliteSaver.fromConnString(file);
  saver.db.pragma("synchronous = NORMAL");
  return saver;
}

export function graph({ home, ...options }) {
  const work = task("work", async (ms) => {
    await pause(ms);
    return RESULT;
  });
  const checkpointer = openSaver(join(home, "checkpoints.db"));
  const workflow = entrypoint({ name: "graph", checkpointer }, (tasks) => inOrder(tasks, work));
  return measureGraph(options, (tasks) => workflow.invoke(tasks, newThread()));
}

class ScriptedModel extends BaseChatModel {
  page = 0;

  constructor(steps) {
    super({});
    this.steps = steps;
  }

  _llmType() {
    return "script";
  }

  bindTools() {
    return this;
  }

  async _generate() {
    const page = this.page++;
    const tool_calls = page < this.steps - 1 ? [{ id: `call${page}`, name: "look_up", args: { page } }] : [];
    const content = tool_calls.length > 0 ? "" : RESULT;
    return { generations: [{ text: content, message: new AIMessage({ content, tool_calls }) }] };
  }
}

export async function agent({ home, steps }) {
  const schema = z.object({ page: z.number() });
  const lookUp = tool(({ page }) => toolResult(page), { name: "look_up", description: "Look up a page.", schema });
  async function run(steps, file) {
    const checkpointer = openSaver(file);
    const agent = createAgent({ model: new ScriptedModel(steps), tools: [lookUp], checkpointer });
    const figures = await measure(steps, async () => {
      const { messages } = await agent.invoke({ messages: "Read every page." }, newThread());
      assert.equal(messages.length, 2 * steps);
    });
    checkpointer.db.close();
    return { ...figures, megabytes: megabytesOf(file) };
  }
  await run(WARM_UP, join(home, "warm-up.db"));
  return run(steps, join(home, "checkpoints.db"));
}
