import { join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/folders.js";
import { chatBytes } from "../../test/support/scope.js";
import { openMemory } from "../workspace/memory.js";
import { specOf } from "./arguments.js";
import { memoryTools } from "./memory-tools.js";
import type { ToolContext } from "./tool.js";

function member(top: string, name: string) {
  const tools = memoryTools(openMemory({ team: join(top, "team"), own: join(top, name) }), name);
  return (toolName: string, args = {}) => {
    const tool = tools.find((each) => each.name === toolName) ?? expect.unreachable();
    return tool.run(tool.schema.parse(args), {} as ToolContext);
  };
}

test("team notes are shared and own notes are not", async () => {
  const top = tempFolder();
  const [api, web] = [member(top, "api"), member(top, "web")];
  expect(await web("memory_list")).toBe("There are no notes yet.");
  expect(await api("memory_write", { key: "style", content: "Tabs." })).toBe("Saved style.md in team memory.");
  await api("memory_write", { key: "mine", content: "Private.", scope: "own" });

  expect(await web("memory_list")).toBe("- style.md (team, by api): Tabs.");
  expect(await api("memory_list", { scope: "own" })).toBe("- mine.md (own, by api): Private.");
  expect(await web("memory_read", { key: "style.md" })).toBe("style.md, written by api:\n\nTabs.");
  await expect(web("memory_read", { key: "mine", scope: "own" })).rejects.toMatchObject({ code: "no_such_note" });
});

test("what a model is shown", () => {
  const specs = memoryTools(null as never, "").map(specOf);
  expect(specs).toMatchSnapshot();
  expect(chatBytes(specs)).toBeLessThanOrEqual(900);
});
