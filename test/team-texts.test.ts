import { expect, test } from "vitest";
import { assign, setUp, subagent, team, WAIT, type World } from "./support/jobs.js";
import { complete, write } from "./support/model.js";

test("what each kind of member is told", async () => {
  const w: World = await setUp({
    lead: [team(assign("mate", { roots: ["src"], risk: "D3" })), WAIT, complete("Done.")],
    mate: [
      () => w.rested("lead").then(() => subagent("scout")),
      write("src/a.js"),
      complete("Wrote it.", ["src/a.js"]),
    ],
    scout: [complete("Found it.")],
  });
  await w.run();
  const said = (member: string, index: number, from = 0) =>
    w
      .request(member, index)
      .body.messages.slice(from)
      .map(({ role, content }) => `[${role}]\n${content}`)
      .join("\n\n")
      .replaceAll(w.dir, "DIR")
      .replace(/System: .* Git: ([^.]*).*/, "System: SYSTEM. Git: $1.");
  for (const member of ["lead", "mate", "scout", "mate.review"]) expect(said(member, 0)).toMatchSnapshot(member);
  expect(said("lead", 2, -2)).toMatchSnapshot("woken lead");

  const tools = [...(w.request("lead", 0).body.tools ?? []), ...(w.request("mate.review", 0).body.tools ?? [])];
  const described = tools
    .filter(({ function: { name } }) => /^(complete|fail|task|team|ask_user|verdict)/.test(name))
    .map(({ function: { name, description, parameters } }) => {
      const fields = Object.entries(
        (parameters as { properties: Record<string, { description?: string }> }).properties,
      );
      return [`${name}: ${description}`, ...fields.map(([key, field]) => `  ${key}: ${field.description ?? "-"}`)].join(
        "\n",
      );
    });
  expect(described.join("\n")).toMatchSnapshot("tools");
});
