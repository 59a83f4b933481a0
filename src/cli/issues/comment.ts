import type { Command } from "commander";
import type { Cli } from "../cli.js";
import type { ReadFlags } from "../open.js";
import type { Api } from "../remote/api.js";
import { append } from "../values.js";
import { ask, partyNamed, subcommand, textOf } from "./ask.js";

interface CommentFlags extends ReadFlags {
  to?: string[];
  replyTo?: string;
  preview?: boolean;
}

async function bodyOf(api: Api, text: string, names: string[] = []): Promise<string> {
  const mentions: string[] = [];
  for (const name of names) mentions.push((await partyNamed(api, name, ["agent", "squad", "user"])).mention);
  return [...mentions, await textOf(text)].join(" ");
}

export function addComments(issue: Command, cli: Cli): void {
  const TEXT = "Markdown, or - for standard input";
  const TO = "mention an agent, a squad or a person (repeatable); a plain @name wakes nobody";

  subcommand(issue, "comment", "Comment on an issue, and see whom that wakes", [
    '12 "it also hangs on Firefox"',
    '12 "please test this" --to tester --preview',
    '12 "/note this wakes nobody"',
  ])
    .argument("<issue>", "an issue's number or id")
    .argument("<text>", TEXT)
    .option("--to <name>", TO, append)
    .option("--reply-to <comment>", "a comment's id")
    .option("--preview", "say whom it would wake, and post nothing")
    .action((id: string, text: string, flags: CommentFlags) => {
      const { to, replyTo, preview } = flags;

      return ask(
        cli,
        flags,
        async (api) => {
          const body = { body: await bodyOf(api, text, to), replyTo };
          return api.call(`POST /issues/{id}/comments${preview ? "/preview" : ""}`, { id, body });
        },
        (posted, views) => [
          "id" in posted ? `Posted comment ${posted.id}.` : "Nothing was posted. This would be the outcome:",
          ...views.outcomeLines(posted.triggers, !flags.server && !preview),
        ],
      );
    });

  subcommand(issue, "edit-comment", "Replace a comment's text, and wake those that it newly mentions", [
    'ID "new text"',
  ])
    .argument("<comment>", "a comment's id, as muster issue show gives it")
    .argument("<text>", TEXT)
    .option("--to <name>", TO, append)
    .action((id: string, text: string, flags: CommentFlags) =>
      ask(
        cli,
        flags,
        async (api) => api.call("PATCH /comments/{id}", { id, body: { body: await bodyOf(api, text, flags.to) } }),
        ({ triggers }, views) => ["Edited.", ...views.outcomeLines(triggers, !flags.server)],
      ),
    );
}
