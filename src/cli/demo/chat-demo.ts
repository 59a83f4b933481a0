import { runChat } from "../chat/open.js";
import type { Cli } from "../cli.js";
import { projectDir } from "../open.js";
import { toned } from "../terminal/line.js";
import type { DemoFlags } from "./demo.js";
import { startModel } from "./model.js";
import { CHECK, edit, type Move, read, SCRIPT } from "./script.js";
import { createWorkspace } from "./workspace.js";

const PACE_MS = { watched: 500, piped: 0 };
const SAID = "Message from the person you work for:\n";

const [, wrongPaginate, , mendPaginate] = SCRIPT.paging ?? [];
const [, formTeam, wait] = SCRIPT.lead ?? [];

/** What the person is offered to say, in order, and the lead's moves for each. */
const TURNS: Record<string, (Move | undefined)[]> = {
  "What does this API do?": [
    read("src/api/list.js"),
    "`listNotes` returns **all 25 notes** at once:\n\n```js\nreturn { items: notes };\n```\n\nThe tests already expect paging, so they fail today.",
  ],
  "Add paging.": [
    wrongPaginate,
    ...(SCRIPT.api ?? []).slice(1, 3),
    edit("docs/api.md", "Returns every note.", "Returns one `page` of notes, of the given `size`."),
    "Done. All tests pass.",
    mendPaginate,
    "I was wrong: pages counted from 0. Now they count from 1.",
  ],
  "/undo": [],
  "Do it again, with a team.": [formTeam, wait, "The team has added paging, and documented it."],
  "/exit": [],
};

const OFF_SCRIPT = "The model in this demo is a script, and has no answer to that. Every `/command` works, though.";

/** The lead's move follows from the person's last message, and from how many it has made since. */
function leadsMove(body: string): Move {
  const messages: { role: string; content: unknown }[] = JSON.parse(body).messages;
  const at = messages.findLastIndex(({ content }) => typeof content === "string" && content.includes(SAID));
  const said = String(messages[at]?.content).split(SAID).at(-1)?.trim() ?? "";
  const made = messages.slice(at).filter(({ role }) => role === "assistant").length;
  return (Object.hasOwn(TURNS, said) && TURNS[said]?.[made]) || OFF_SCRIPT;
}

/** A conversation with a scripted model, in a sample project. Each next message is put into the editor. */
export async function runChatDemo(outer: Cli, { dir: parent }: DemoFlags): Promise<number> {
  const pace = outer.canAsk ? PACE_MS.watched : PACE_MS.piped;
  const model = await startModel(pace, ({ member, step }, body) =>
    member === "lead" ? leadsMove(body) : SCRIPT[member]?.[step],
  );
  try {
    const { dir, env } = createWorkspace(parent && projectDir({ dir: parent }), model.url, outer.env);
    const cli: Cli = { out: outer.out, err: outer.err, env, canAsk: outer.canAsk, program: null };
    const lines = Object.keys(TURNS);
    cli.out.lines([
      toned("strong", "The model in this demo is a script. The files, the store and the tests are real."),
      cli.canAsk
        ? "Each message is typed for you. Press Enter to send it."
        : `It knows these lines: ${lines.join(" | ")}`,
      "",
    ]);
    const code = await runChat(cli, { dir, check: [CHECK], approve: "all", backend: "in-process" }, undefined, () =>
      lines.shift(),
    );
    cli.out.line("For real work, set a provider's API key, and run muster in your project.");
    return code;
  } finally {
    model.close();
  }
}
