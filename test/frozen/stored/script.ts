import { assign, read, team, WAIT } from "../../support/jobs.js";
import { bash, call, complete, type ModelRequest, type Script, send, write } from "../../support/model.js";

export const FILES = { "README.md": "# Sample\n" };
/** Stands in the stored files for the folder that held the projects and the home. */
export const TOP = "/stored";

const record = call("squad_record", { outcome: "action", reason: "Assessed." });
const handOver = ({ text }: ModelRequest) =>
  call("issue_comment", { body: `${/\[@coder\]\(\S+\)/.exec(text)?.[0]} Over to you.` });

const TEAMS = {
  finished: team(assign("writer", { roots: ["src"], checks: ["test -f src/a.js"], risk: "D3" })),
  halfDone: team(
    assign("first"),
    assign("second", { depends_on: ["first"] }),
    assign("third", { depends_on: ["second"], roots: ["src"], checks: ["test -f src/b.js"] }),
  ),
};

/** The model, before and after the database is stored. `cut` is awaited by the two calls that are open just then. */
export function scriptWith(cut: () => Promise<unknown>): Script {
  return {
    lead({ text, step }) {
      if (step === 0) return text.includes("Write a.js.") ? TEAMS.finished : TEAMS.halfDone;
      return /WROTE-[AB]/.test(text) ? complete("All is done.") : WAIT;
    },
    writer: [
      [write("src/a.js"), send("lead", "It is written.")],
      bash("touch src/a.js"),
      complete("WROTE-A", ["src/a.js"]),
    ],
    first: [complete("FIRST-RESULT")],
    second: [read(), () => cut().then(() => complete("Read it."))],
    third: [write("src/b.js"), complete("WROTE-B", ["src/b.js"])],
    chief: ({ text, step }) =>
      [text.includes("LOOKED") ? call("issue_status", { status: "in_review" }) : handOver, record][step],
    async coder({ text, step }) {
      if (step === 0) return read();
      if (text.includes("Fix logout")) await cut();
      return complete("LOOKED", [], { no_changes: true });
    },
  };
}
