import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliProject, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, inOrder, never, type Script, slowly, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";
import { inTerminal } from "./support/terminal.js";

const times = (text: string, part: string) => text.split(part).length - 1;

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

describe.skipIf(!hasProgram("tmux")).each([80, 40])("a conversation on a terminal of %i columns", (columns) => {
  async function open(m: Awaited<ReturnType<typeof cliProject>>, args: string[] = [], name?: string) {
    const t = inTerminal(m, args, { columns, rows: 20, name });
    await t.shows(/─{20}/);
    /** What is in the editor. */
    const typed = () =>
      t
        .screen()
        .split(/^─{20,}$/m)
        .at(-2)
        ?.trim();
    const type = async (text: string) => {
      t.keys("-l", text);
      await until(() => expect(typed()?.replace(/\s+/g, " ")).toContain(text.trim().slice(-20)));
    };
    return {
      ...t,
      typed,
      type,
      async say(text: string) {
        await type(text);
        t.keys("Enter");
      },
      /** Keys are ignored in the first moments of a request, so this waits as a reader would. */
      async answer(key: string) {
        await until(() => expect(t.screen()).toContain("Approve? [y]"));
        await new Promise((read) => setTimeout(read, 700));
        t.keys("-l", key);
      },
    };
  }
  async function start(script: Script, args: string[] = [], options?: Parameters<typeof cliProject>[1]) {
    const m = await cliProject(script, options);
    return { m, t: await open(m, args) };
  }

  test("reasoning, words and a command's output show as they come, and a long reply stays once", async () => {
    const [thought, said] = [gate(), gate()];
    const long = Array.from({ length: 30 }, (_, n) => `Part ${n} 漢字🙂 ends.\n\n`);
    const reply = slowly(
      { reasoning: "PONDERING" },
      thought.opened,
      ...long,
      "```js\nconst a = 1;\n\n",
      said.opened,
      "b();\n```\n\n**LATE**",
    );
    const command = bash("echo OUT$((1+1)); until test -f go; do sleep 0.05; done");
    const { m, t } = await start({ lead: inOrder(reply, command, "Second.") });

    await t.say("Explain.");
    await t.shows("PONDERING");
    thought.open();
    await t.shows("const a = 1;");
    await t.say("MEANWHILE");
    await until(async () => expect((await m.exits(0, "logs")).stdout).toContain("MEANWHILE"));
    said.open();
    await t.shows("OUT2");
    putFiles(m.dir, { go: "" });
    await t.shows("── Turn 1");

    const all = t.all();
    expect(long.map((part) => times(all, part.trim()))).toEqual(long.map(() => 1));
    expect(all).toMatch(/```js\nconst a = 1;\n\nb\(\);\n```\n\nLATE\n\n› MEANWHILE\n● bash[\s\S]*OUT2\n\nSecond\./);
    expect([times(all, "PONDERING"), times(all, "/help")]).toEqual([0, 1]);
    expect(t.all("-e")).toContain("const\x1b[39m a = \x1b[33m1");
    expect(m.model.requests[1]?.news).toContain("MEANWHILE");
    expect((await m.exits(0, "export")).stdout).not.toContain('"offset"');
  });

  test("words show as they come also when another process does the work", async () => {
    const more = gate();
    const { m, t } = await start({ lead: inOrder("Hi.", slowly("EARLY", more.opened, " LATE")) });
    await t.say("Hello.");
    await t.shows("── Turn 1");
    const other = m.start("continue", "From elsewhere.");
    await t.shows(/› From elsewhere\.[\s\S]*EARLY/);
    more.open();
    await t.shows(/EARLY LATE\n\n── Turn 2/);
    expect((await other.ended).code).toBe(0);
  });

  test("Esc interrupts and waits; the next message goes on with the same turn, and /undo takes it back", async () => {
    const lead = inOrder(write("a.txt"), bash("sleep 600"), slowly("Half a th", never()));
    const { m, t } = await start({ lead });
    await t.say("Go.");
    await t.shows("sleep 600");
    t.keys("Escape");
    await t.shows("Interrupted.");
    expect(await m.status()).toMatchObject({ status: "in_progress", paused: { kind: "person" } });
    expect(m.model.requests).toHaveLength(2);

    await t.say("Not so.");
    await t.shows("Half a th");
    expect(m.model.requests[2]?.news).toMatch(/was interrupted[\s\S]*Not so\./);
    t.keys("Escape");
    await t.shows(/Half a th\n\n\(This reply was cut short[\s\S]*Interrupted/);
    await t.say("/undo");
    await t.shows("Turn 1 is undone");
    expect([existsSync(join(m.dir, "a.txt")), m.model.requests.length]).toEqual([false, 3]);
  });

  test("a plan is read as Markdown, denied with a reason and approved; a sentence being typed answers nothing", async () => {
    const asked = gate();
    const propose = (plan: string) => call("propose_plan", { plan });
    const lead = inOrder(
      asked.opened.then(() => propose("1. **FIRST**")),
      propose("SECOND"),
      write("a.txt", "new\n"),
      "Done.",
    );
    const { m, t } = await start({ lead }, ["--plan-first"]);
    await t.say("Build.");
    await t.type("and ");
    asked.open();
    await t.shows(/proposes a plan[\s\S]*1\. FIRST[\s\S]*A request waits/);
    t.keys("C-c");
    await t.answer("you might");
    await until(() => expect(t.typed()).toBe("you might"));
    t.keys("-N", "8", "BSpace");
    await t.answer("es?");
    await until(() => expect(t.typed()).toBe("yes?"));
    t.keys("C-c");
    await t.answer("n");
    await t.shows("Why not?");
    await t.say("Smaller.");
    await t.shows("SECOND");
    await t.answer("y");
    await t.shows("── Turn 1");

    expect((await m.status()).approvals).toMatchObject([
      { status: "denied", answer: "Smaller." },
      { status: "approved" },
    ]);
    expect(t.all("-e")).toContain("\x1b[32m  + new");
  });

  test("words answer the lead's question with their attachments, and deny its request; a mistyped undo ends nothing", async () => {
    const lead = inOrder(call("ask_user", { question: "Which?" }), bash("true", { network: true }), "Fine.");
    const { m, t } = await start({ lead }, [], { files: { "n.txt": "INSIDE" } });
    await t.say("Go.");
    await t.shows("Your answer to lead");
    await t.say("see @n.txt please");
    await t.shows("Approve? [y]");
    await t.say("/undo 9");
    await t.shows("Turn 1 is still open");
    await until(() => expect(t.typed()).toBe("/undo 9"));
    t.keys("C-c");
    await t.say("No, stay offline.");
    await t.shows("── Turn 1 ·");

    expect(m.model.requests[1]?.news).toMatch(/answers: see @n\.txt please[\s\S]*INSIDE/);
    expect(m.model.requests[2]?.news).toMatch(/was denied[\s\S]*No, stay offline\./);
  });

  test("Esc also stops a teammate's command, and the team goes on at the next message", async () => {
    const lead = inOrder(call("team_create", { members: [member("api")], wait: true }), "Waiting.", "Built.");
    const { m, t } = await start({ lead, api: inOrder(bash("sleep 600"), complete("Served.")) });
    await t.say("Use a team.");
    await until(async () => expect((await m.exits(0, "logs")).stdout).toContain("sleep 600"));
    t.keys("Escape");
    await t.shows("Interrupted.");
    await t.say("Go on.");
    await t.shows("── Turn 1 ·");
    expect(m.model.of("api")[1]?.news).toContain("was interrupted");
  });

  test("editing has history, search, words, several lines and completion", async () => {
    const { m, t } = await start({ lead: () => "Fine." }, [], { files: { "src/parser.js": "PARSER-SOURCE" } });
    const sent = (index: number) =>
      until(() => m.model.requests[index]?.news.split("work for:\n")[1] ?? expect.unreachable());
    await t.type("alpha wrong");
    t.keys("C-w", "C-j");
    await t.say("beta");
    expect(await sent(0)).toBe("alpha \nbeta");
    await t.shows("── Turn 1");

    await t.type("see @pars");
    await t.shows("src/parser.js");
    t.keys("Tab", "Enter");
    expect(await sent(1)).toBe("see @src/parser.js");
    expect(m.model.requests[1]?.news).toContain("PARSER-SOURCE");
    await t.shows("── Turn 2");
    t.keys("C-d");
    await t.shows("EXIT 0");

    const again = await open(m, ["--continue"], "again");
    await again.shows(/› alpha[\s\S]*── Turn 2/);
    again.keys("Up");
    await until(() => expect(again.typed()).toBe("see @src/parser.js"));
    again.keys("C-c", "C-r", "l", "p", "Enter", "Enter");
    expect(await sent(2)).toBe("alpha \nbeta");
  });

  test("bad input gets a clear line, and what was typed stays", async () => {
    const { m, t } = await start({ lead: () => "Fine." }, [], { files: { "bad.png": "no" } });
    for (const [line, said] of [
      ["/nope x", /no command or skill \/nope/],
      ["see @bad.png", /bad\.png is not a whole/],
    ] as const) {
      await t.say(line);
      await t.shows(said);
      await until(() => expect(t.typed()).toBe(line));
      t.keys("C-c");
    }
    t.paste("0123456789abcde\n".repeat(65_536));
    await t.shows("[paste 1: 65537 lines]");
    t.keys("Enter");
    await t.shows(/1048575\s+bytes/);
    await until(() => expect(t.typed()).toBe("[paste 1: 65537 lines]"));

    t.keys("C-c");
    t.paste("all:\n\tmake\x07 \x1b[31mit\n");
    await t.shows("[paste 2: 3 lines]");
    t.keys("Enter");
    await t.shows("── Turn 1");
    expect(m.model.requests.map(({ news }) => news.split("work for:\n")[1])).toEqual(["all:\n\tmake it"]);
  });

  test("an image's pasted path reaches the model as an image", async () => {
    const { m, t } = await start({ lead: () => "Seen." });
    const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    putFiles(m.top, { "shot.png": Buffer.from(data, "base64") });
    t.paste(join(m.top, "shot.png"));
    await t.say(" what is it?");
    await t.shows(/\(image\)[\s\S]*Seen\./);
    expect(JSON.stringify(m.model.requests[0]?.body)).toContain(`data:image/png;base64,${data}`);
  });

  test("a resize and a closed terminal lose neither the turn, the scrollback nor what was being typed", async () => {
    const { m, t } = await start({ lead: inOrder("FIRST-REPLY", never, "RESUMED") });
    await t.say("One.");
    await t.shows("── Turn 1");
    await t.type("half a thought");
    for (const width of [30, 100, columns]) {
      t.tmux("resize-window", "-x", String(width));
      await until(() => expect(t.screen()).toMatch(new RegExp(`^─{${width - 1}}\nhalf`, "m")));
    }
    expect(
      ["FIRST-REPLY", "── Turn 1", "half a thought", "─".repeat(29)].map(
        (part) =>
          t
            .all()
            .split("\n")
            .filter((line) => line.includes(part)).length,
      ),
    ).toEqual([1, 1, 1, 2]);

    t.keys("Enter");
    await until(() => expect(m.model.requests).toHaveLength(2));
    await t.type("not sent yet");
    t.tmux("new-session", "-d", "cat", ";", "kill-session", "-t", "0");
    await until(async () => expect((await m.status()).runs.at(-1)?.finishReason).toBe("parked"));

    const again = await open(m, ["chat", "--continue"], "again");
    await again.shows(/FIRST-REPLY[\s\S]*› half a thought\n\nRESUMED/);
    expect(again.typed()).toBe("not sent yet");
  });

  test("the terminal is told of a request and of a turn's end, and obeys nothing from a model or a command", async () => {
    const evil = "\x1b]0;OWNED\x07\x1b[2J\x9b2J\u202e";
    const lead = inOrder(bash("printf 'a\\033]0;OWNED\\007b\\n'", { network: true }), slowly(evil, `Done ${evil}.`));
    const { m, t } = await start({ lead });
    const log = join(m.top, "raw");
    t.tmux("pipe-pane", `cat > ${log}`);
    await t.say("Go.");
    await t.answer("y");
    await until(() => expect(readFileSync(log, "utf8")).toContain("\x1b]9;Muster: Turn 1 has completed."));

    const raw = readFileSync(log, "utf8");
    expect(raw).toContain("\x1b]9;Muster: lead asks for your approval to use bash.\x07\x07");
    expect(["\x1b]0;OWNED", "\x1b[2J", "\x9b", "\u202e"].filter((part) => raw.includes(part))).toEqual([]);
    expect(t.tmux("display", "-p", "#{pane_title}")).toContain("Muster: Turn 1 has completed");
  });

  test("a team's board shows only while there is a team", async () => {
    const done = gate();
    const lead = inOrder(call("team_create", { members: [member("api")], wait: true }), "Built.");
    const { m, t } = await start({
      lead,
      api: inOrder(
        done.opened.then(() => call("read", { path: "." })),
        complete("Served."),
      ),
    });
    await t.say("Use a team.");
    await t.shows(/api +● in progress/);
    await t.say("@api use JSON");
    await until(async () => expect((await m.exits(0, "logs")).stdout).toContain("use JSON"));
    done.open();
    await t.shows(/› @api use JSON[\s\S]*✓ api[\s\S]*── Turn 1/);

    expect(t.all()).not.toContain("in progress");
    expect(m.model.of("api")[1]?.news).toContain("use JSON");
    expect(m.model.of("lead")[1]?.news).toContain('The person has written to "api": use JSON');
  });

  test("/web opens the same conversation", async () => {
    const { m, t } = await start({ lead: inOrder("Hi.", "FROM-THE-WEB") });
    await t.say("Hello.");
    await t.shows("── Turn 1");
    await t.say("/web");
    await t.shows(/job=\w+/);
    const link = new URL(/http:\S+/.exec(t.all())?.[0] ?? "");
    const { id } = await m.status();
    const { headers } = await fetch(link, { method: "POST", redirect: "manual" });
    expect(headers.get("location")).toBe(`/jobs/${id}`);

    const sent = {
      cookie: headers.get("set-cookie")?.split(";")[0] ?? "",
      origin: link.origin,
      "content-type": "application/json",
    };
    await fetch(`${link.origin}/api/v1/jobs/${id}/say`, { method: "POST", headers: sent, body: '{"text":"And you?"}' });
    await t.shows(/› And you\?\n\nFROM-THE-WEB\n\n── Turn 2/);
    t.keys("C-c", "C-c");
    await t.shows("EXIT 0");
  });
});
