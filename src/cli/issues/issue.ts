import { Argument, type Command, Option } from "commander";
import type { Body, ChangedIssue, IssueListing, IssueStatus, IssueWork, Party, Webhook } from "../../server/wire.js";
import { ISSUE_STATUSES } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import type { Api, ReadFlags } from "../open.js";
import { append, parseCount, parseDollars, parseTokens } from "../values.js";
import { patchLines } from "../views/patch.js";
import { ask, partyNamed, subcommand, textOf } from "./ask.js";

interface IssueFlags extends ReadFlags {
  title?: string;
  body?: string;
  assign?: string;
  status?: IssueStatus;
  parent?: string;
  dependsOn?: string[] | false;
  maxTokens?: number | false;
  maxCost?: number | false;
}

type IssueChange = Body<"PATCH /issues/{id}">;

const WHICH = "an issue's number or id";

async function assigneeOf(api: Api, given: string | undefined): Promise<Omit<Party, "name"> | undefined> {
  if (given === undefined) return undefined;
  const { type, id } = await partyNamed(api, given, ["agent", "squad", "user"]);
  return { type, id };
}

function withFields(command: Command): Command {
  return command
    .option("--body <text>", "Markdown, or - for standard input")
    .option("--depends-on <issue>", "wait until that issue is in review or done (repeatable)", append)
    .option("--max-tokens <n>", "the budget of the issue and its children", parseTokens)
    .option("--max-cost <usd>", "the same, in US dollars", parseDollars);
}

async function fieldsOf({ title, body, dependsOn, maxTokens, maxCost }: IssueFlags): Promise<IssueChange> {
  const limit = (given: number | false | undefined): number | null | undefined => (given === false ? null : given);
  const budget =
    (maxTokens ?? maxCost) === undefined ? undefined : { maxTokens: limit(maxTokens), maxCostUsd: limit(maxCost) };
  return { title, body: await textOf(body), dependsOn: dependsOn === false ? [] : dependsOn, budget };
}

export function addIssue(program: Command, cli: Cli): void {
  const issue = bareCommand(program, "issue", "Give issues to agents and squads, and follow them", [
    'create "Login hangs" --assign Core',
    "show 12",
    'comment 12 "it also hangs on Firefox"',
  ]);
  const change = (
    id: string,
    flags: ReadFlags,
    bodyOf: (api: Api) => IssueChange | Promise<IssueChange>,
  ): Promise<void> =>
    ask(
      cli,
      flags,
      async (api) => api.call("PATCH /issues/{id}", { id, body: await bodyOf(api) }),
      (changed, views) => views.changedLines(changed, !flags.server),
    );

  withFields(subcommand(issue, "create", "Create an issue, and wake its assignee", ['"Login hangs" --assign Core']))
    .argument("<title>", "one line")
    .option("--assign <name>", "an agent, a squad or a person")
    .option("--parent <issue>", "make it a child, on that issue's branch and budget")
    .addOption(new Option("--status <status>", "default: todo").choices(ISSUE_STATUSES))
    .action((title: string, flags: IssueFlags) => {
      const create = async (api: Api): Promise<ChangedIssue> => {
        const place = flags.parent ? { parentId: flags.parent } : { project: await api.project() };
        const fields = { ...(await fieldsOf(flags)), title, status: flags.status, ...place };
        return api.call("POST /issues", { body: { ...fields, assignee: await assigneeOf(api, flags.assign) } });
      };
      return ask(cli, flags, create, (created, views) => views.changedLines(created, !flags.server));
    });

  subcommand(issue, "quick", "Have a squad's leader write the issue from one sentence", [
    'Core "login hangs on Safari"',
  ])
    .argument("<squad>", "a squad's name")
    .argument("<text>", "what is wanted")
    .action((squad: string, text: string, flags: ReadFlags) => {
      const create = async (api: Api) => {
        const body = { text, squadId: (await partyNamed(api, squad, ["squad"])).id, project: await api.project() };
        return api.call("POST /issues/quick", { body });
      };
      return ask(cli, flags, create, ({ jobId }, views) => [
        `Job ${jobId} writes the issue.`,
        ...views.served(!flags.server),
      ]);
    });

  subcommand(issue, "list", "List issues, newest first", [
    "",
    "--status in_review",
    "--attention",
    '--search "safari login"',
  ])
    .addOption(new Option("--status <status>", "only these").choices(ISSUE_STATUSES))
    .option("--assignee <name>", "only theirs")
    .option("--search <words>", "only those with all these words in their title, body or comments")
    .option("--attention", "only those that were put before you")
    .option("--limit <n>", "at most this many", parseCount, 50)
    .action((flags: IssueFlags & { assignee?: string; attention?: boolean; search?: string; limit: number }) => {
      const { status, attention, project, search: q, limit } = flags;
      const list = async (api: Api): Promise<IssueListing[]> => {
        const assigneeId = (await assigneeOf(api, flags.assignee))?.id;
        const found = await api.list(
          "GET /issues",
          { query: { status, attention, project, assigneeId, q } },
          limit + 1,
        );
        if (found.length > limit) cli.err.line("There are older issues: raise --limit to see them.");
        return found.slice(0, limit);
      };
      return ask(cli, flags, list, (issues, views) =>
        views.issueTable(issues, Boolean(status ?? attention ?? flags.assignee ?? project ?? q)),
      );
    });

  subcommand(issue, "show", "Show an issue: who did what, and on whose authority", ["12"])
    .argument("<issue>", WHICH)
    .action((id: string, flags: ReadFlags) =>
      ask(
        cli,
        flags,
        (api) => api.call("GET /issues/{id}", { id }),
        (found, views) => views.issueLines(found),
      ),
    );

  addComments(issue, cli);
  addReview(issue, cli);

  subcommand(issue, "assign", "Assign an issue, or with no name, unassign it", ["12 Core", "12"])
    .argument("<issue>", WHICH)
    .argument("[name]", "an agent, a squad or a person")
    .action((id: string, name: string | undefined, flags: ReadFlags) =>
      change(id, flags, async (api) => ({ assignee: (await assigneeOf(api, name)) ?? null })),
    );

  subcommand(issue, "status", "Move an issue", ["12 done"])
    .argument("<issue>", WHICH)
    .addArgument(new Argument("<status>", "where to").choices(ISSUE_STATUSES))
    .action((id: string, status: IssueStatus, flags: ReadFlags) => change(id, flags, () => ({ status })));

  withFields(subcommand(issue, "edit", "Change an issue's text, dependencies or budget", ["12 --max-tokens 40m"]))
    .argument("<issue>", WHICH)
    .option("--title <title>", "one line")
    .option("--no-depends-on", "wait for no other issue; --depends-on replaces the whole list")
    .option("--no-max-tokens", "remove the limit on tokens")
    .option("--no-max-cost", "remove the limit on cost")
    .action((id: string, flags: IssueFlags) => change(id, flags, () => fieldsOf(flags)));

  subcommand(issue, "github", "Make the webhook through which a merged pull request marks its issue done", [""])
    .option("--remove", "turn the webhook off")
    .action((flags: ReadFlags & { remove?: boolean }) => {
      const connect = async (api: Api): Promise<Partial<Webhook>> => {
        const [only, second] = await api.list("GET /projects", {});
        const project = (await api.project()) ?? (second ? undefined : only?.id);
        if (!project) throw new Refusal("missing_project", "Say which of the server's projects, with --project.");
        return api.call(`${flags.remove ? "DELETE" : "PUT"} /projects/{id}/github-webhook`, { id: project });
      };
      return ask(cli, flags, connect, (webhook, views) => views.webhookLines(webhook));
    });
}

function addReview(issue: Command, cli: Cli): void {
  subcommand(issue, "diff", "Show an issue's work as a patch, with the results of its checks", [
    "12",
    "12 > issue.patch",
  ])
    .argument("<issue>", WHICH)
    .action((id: string, flags: ReadFlags) =>
      ask(
        cli,
        flags,
        (api) => api.call("GET /issues/{id}/work", { id }),
        (work: IssueWork, views) => {
          const patch = work.patch + work.deliveries.map((each) => each.patch ?? "").join("");
          if (!cli.out.isTerminal) cli.out.raw(patch);
          else if (patch) cli.out.lines(patchLines(patch));
          cli.err.lines(views.workNotes(work, id));
          return [];
        },
      ),
    );

  subcommand(issue, "apply", "Bring an issue's work into the project's checkout", ["12"])
    .argument("<issue>", WHICH)
    .action((id: string, flags: ReadFlags) =>
      ask(
        cli,
        flags,
        (api) => api.call("POST /issues/{id}/apply", { id }),
        ({ paths, jobId }) =>
          paths.length === 0
            ? ["Nothing to apply: the checkout has it already."]
            : [
                "Applied the changes to:",
                ...paths.map((path) => `  ${path}`),
                `To take them back: muster undo ${jobId}`,
              ],
      ),
    );

  subcommand(issue, "pr", "Open or update the pull request for an issue's work, and watch it", ["12", "12 --stop"])
    .argument("<issue>", WHICH)
    .option("--base <branch>", "the branch to merge into (default: the one that the work started from)")
    .addOption(new Option("--stop", "stop pushing and watching, and leave it open").conflicts("base"))
    .action((id: string, flags: ReadFlags & { base?: string; stop?: boolean }) =>
      ask(
        cli,
        flags,
        async (api): Promise<{ notices?: string[] }> =>
          flags.stop
            ? api.call("DELETE /issues/{id}/pull-request", { id })
            : api.call("POST /issues/{id}/pull-request", { id, body: { base: flags.base } }),
        ({ notices = [] }) =>
          flags.stop
            ? ["Muster no longer watches it."]
            : [
                ...notices,
                `The work is pushed and watched ${flags.server ? "by the server" : "while `muster serve` runs"}.`,
                `To see its pull request: muster issue show ${id}`,
              ],
      ),
    );
}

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

function addComments(issue: Command, cli: Cli): void {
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
