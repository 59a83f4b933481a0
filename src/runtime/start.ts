import { realpathSync } from "node:fs";
import { discoverChecks, firstChoices } from "../acceptance/discovery/discover.js";
import { parsePlan, toAssignment } from "../config/plan.js";
import type { Project } from "../config/project.js";
import { attach } from "../kernel/commands/conversation.js";
import { createJob, letTeamStart } from "../kernel/commands/job.js";
import { notice } from "../kernel/commands/messages.js";
import { addToTeam } from "../kernel/commands/team.js";
import type { Command } from "../kernel/kernel.js";
import { jobIdByKey } from "../kernel/queries/jobs.js";
import { checkLimits } from "../kernel/rules/limits.js";
import { isOutsider } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { draftAttempts, startAttempts } from "../protocols/attempts/start.js";
import { CLIENT_PROTOCOL } from "../protocols/client/dispatch.js";
import { delegateTo, profileNamed } from "../protocols/delegate.js";
import type { JobRequest } from "../protocols/protocol.js";
import { declare } from "../protocols/team/declare.js";
import { tariffOf } from "../runners/model/catalog.js";
import { checkModel } from "../runners/model/model-name.js";
import type { JobSetup } from "../store/schema.js";
import { basePolicy } from "../tools/policy.js";
import type { Assignment, Check } from "../types/assignment.js";
import type { Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { freeBranchName, musterBranches } from "../workspace/git/branch-names.js";
import { currentBranch, findRepository } from "../workspace/git/repository.js";
import { sandboxStatus } from "../workspace/sandbox/sandbox.js";
import { branchOf } from "../workspace/sites/sites.js";
import { attachmentsOf } from "./attachments.js";
import { chooseBackend } from "./backends/terminal.js";
import type { Context } from "./context.js";
import { expandGoal, fileNotices, givenModel, projectOf } from "./project.js";
import { askForLook, type Prepared, type SharedStart } from "./pull-requests.js";

type Placement = Pick<JobSetup, "isolation" | "isolatesOutsiders" | "branch"> & { notices: string[] };

type Outside = Command["outside"];

/**
 * Reads and checks all that a job needs, and returns the command that creates it. Until that, nothing is written.
 * Whatever may start a process goes through `outside`, for a caller that has a transaction open.
 */
export async function draftJob(
  context: Context,
  given: JobRequest,
  outside: Outside = (_, work) => work(),
): Promise<(command: Command) => Promise<JobTransaction>> {
  const [project, from] = await Promise.all([
    outside(`project ${given.dir}`, () => projectOf(context, given.dir, null)),
    outside(`branch ${given.dir}`, () => currentBranch(given.dir, context.env).catch(() => null)),
  ]);
  const publishes = given.sharesPull && (given.sharesPull.isAsked || project.settings.pullRequests);
  const { request, prepared, shared } = await (publishes ? withSharedPull : withForge)(context, given, from, outside);
  const { id = context.newId(), key = null, leadName, solo, readOnly, planFirst, conversation } = request;
  const roots = readOnly ? [] : (request.roots ?? ["."]);
  const { settings } = project;
  const dir = realpathSync(request.dir);
  const plan = request.plan && parsePlan(request.plan);
  const hasAttempts = (request.attempts ?? plan?.attempts) !== undefined;
  const protocol = request.protocol ?? (hasAttempts ? "attempts" : "team");
  const led = !hasAttempts && (plan?.lead ?? true);
  const { concurrency = context.options.concurrency ?? settings.concurrency, ...budget } = checkLimits(request);
  checkLimits({ concurrency });

  const author = protocol === CLIENT_PROTOCOL ? "model" : "person";
  const model = givenModel(context) ?? settings.model ?? null;
  const named = request.escalate ?? plan?.escalate;
  const escalate = named ?? settings.escalate ?? [];
  const person = {
    project,
    model,
    escalate,
    policy: { ...basePolicy(settings), roots },
    profile: { ...profileNamed(project), runner: "model" as const, model: undefined },
  };
  const lead = delegateTo({ ...leadProfile(context, request, project), ...(named && { escalate }) }, person);
  const declared = plan ? declare(plan, author, { ...person, ...lead }) : [];
  // A job that only reads need not wait for the directory.
  const onlyReads =
    lead.policy.roots.length === 0 ||
    (author === "model" && declared.every(({ task }) => !task?.assignment.roots.length));
  const checks = [...(plan?.checks ?? []), ...(request.checks ?? [])];
  const { goal, notices: aboutGoal } = expandGoal(request.goal ?? plan?.goal, author, project, context.env);
  const assignment = rootAssignment({ ...request, goal, checks, roots: onlyReads ? [] : roots }, author, project);
  const attempts = draftAttempts({ ...request, plan }, assignment, { ...person, ...lead });
  if (!led && !attempts && declared.length === 0) {
    throw new Refusal("bad_plan", "With lead: false and no members, nobody would work. Add members.", ["members"]);
  }
  if (solo && declared.length > 0) {
    throw new Refusal("bad_plan", "A solo job has no team, and this plan declares one. Leave out one or the other.");
  }
  if (!led && !attempts && request.outputSchema) {
    const advice = "Give a task an output_schema instead, and read its delivery.";
    throw new Refusal("bad_plan", `With lead: false, nobody would give the job's output. ${advice}`);
  }

  if (planFirst && (readOnly || declared.length > 0)) {
    const why = readOnly ? "A read-only job has nothing to plan" : "A plan file's team starts at once";
    throw new Refusal("bad_plan", `${why}, so it cannot wait for a plan to be approved. Leave out one or the other.`);
  }
  const attachments = attachmentsOf(request.attach, context.dir);
  if (!led && !attempts && attachments.length > 0)
    throw new Refusal("bad_plan", "With lead: false, nobody would read an attachment.");

  const runsLead = led && author === "person";
  const members = [
    ...(runsLead ? [lead] : []),
    ...declared.flatMap(({ member }) => member ?? []),
    ...(attempts?.members ?? []),
  ];
  const profiles = members.flatMap((each) => [each, ...(each.successors ?? [])]).map(({ profile }) => profile);
  const models = [...new Set(profiles.filter(({ runner }) => runner === "model").map((each) => each.model))];
  for (const name of models) requireModel(context, name, project);
  const wantsWorktree = declared.some(({ task }) => task?.assignment.isolation === "worktree");
  const mayHaveOutsiders = [lead.profile, ...project.profiles.values()].some((each) => each.runner && isOutsider(each));
  const { notices, ...placement } = await place(
    context,
    { ...request, id, dir, ...(attempts && { isolation: "worktree" }) },
    project,
    { wantsWorktree, mayHaveOutsiders, hasAttempts },
    outside,
  );
  if (profiles.some(({ runner }) => runner !== "function"))
    notices.push(...(await sandboxNotices(context, project, outside)));
  const assignments = [assignment, ...declared.flatMap(({ task }) => task?.assignment ?? [])];
  if (!onlyReads && settings.checks.length === 0 && assignments.every((each) => each.checks.length === 0)) {
    notices.push(uncheckedNotice(dir, context));
  }
  if (budget.maxCostUsd !== undefined) notices.push(...models.flatMap((name = "") => priceNotices(name, project)));

  const { tasks, steps, messageChars, tokens } = settings.limits;
  const setup: JobSetup = {
    protocol,
    led,
    ...(solo && { solo }),
    ...((readOnly || conversation) && !request.outputSchema && { inWords: true }),
    ...(conversation && { conversation }),
    ...(planFirst && { planning: true }),
    ...placement,
    ...(from && { from }),
    ...(publishes && { publishes }),
    backend: chooseBackend(context, request.backend),
    model,
    ...(escalate.length > 0 && { escalate }),
    ...(attempts && { pick: attempts.pick }),
    trust: context.options.trust ?? null,
    ...(request.seal && { seal: request.seal }),
    maxResumes: settings.maxResumes,
    limits: { tasks, members: settings.limits.members, steps, messageChars },
  };

  return async (command) => {
    if (key !== null) await command.session.lock(`key ${key}`);
    const existing = key !== null && (await jobIdByKey(command.session, key));
    if (existing) return command.job(existing);

    const fields = { id, key, dir, setup, concurrency, budget: { maxTokens: tokens, ...budget } };
    // Where the host stands in for the lead, no contender can take over from it.
    const first = attempts?.lead ?? (runsLead ? lead : { ...lead, successors: [] });
    const tx = await createJob(command, { ...fields, assignment, lead: first, leadName, isMixed: hasAttempts });
    if (!attempts) await attach(tx, await tx.lead(), attachments);
    for (const text of [...fileNotices(project, context.env), ...aboutGoal, ...notices]) notice(tx, text);
    for (const text of (prepared ?? shared)?.notices ?? []) notice(tx, text);
    if (prepared) await askForLook(command.session, id, id, prepared.publication);
    if (attempts) await startAttempts(tx, attempts, attachments);
    if (declared.length === 0) return tx;
    if ((await addToTeam(tx, declared)).length > 0 || !runsLead) await letTeamStart(tx);
    return tx;
  };
}

type Forged = { request: JobRequest; prepared?: Prepared; shared?: SharedStart };

/** A request whose branch, which other jobs share, is to become a pull request. */
async function withSharedPull(
  context: Context,
  request: JobRequest,
  from: string | null,
  outside: Outside,
): Promise<Forged> {
  const { dir, sharesPull: { isNew = false } = {} } = request;
  const shared = await outside(`forge ${isNew} ${dir}`, async () =>
    (await context.forge()).prepareShared(dir, from, isNew),
  );
  return { request: { ...request, isolation: "worktree", base: request.base ?? shared.base }, shared };
}

/** A request that involves a forge, with the goal and the isolation that follow from that. */
async function withForge(
  context: Context,
  request: JobRequest,
  from: string | null,
  outside: Outside,
): Promise<Forged> {
  const publishes = request.pullRequest || request.watch;
  if (!publishes && request.issue === undefined) return { request };
  if (publishes && (request.readOnly || request.isolation === "shared")) {
    const why = request.readOnly
      ? "A read-only job changes nothing"
      : "A job that opens a pull request works in a worktree";
    throw new Refusal("bad_usage", `${why}. Leave out one or the other.`);
  }
  const prepared = await outside("forge", async () => (await context.forge()).prepare(request, from));
  return { request: { ...request, goal: prepared.goal, ...(publishes && { isolation: "worktree" }) }, prepared };
}

function rootAssignment(
  { goal, roots, checks, outputSchema }: JobRequest,
  by: Check["by"],
  { settings }: Project,
): Assignment {
  // A person need not say how the whole job is judged.
  const spec = { goal, roots, checks, criteria: ["None."], output_schema: outputSchema };
  return { ...toAssignment(spec, by, settings.limits, []), criteria: [] };
}

/** What the caller names beats what the lead's profile does. */
function leadProfile(context: Context, request: JobRequest, project: Project): Profile {
  const profile = profileNamed(project, request.profile);
  const runner = request.runner ?? profile.runner;
  const isOverruled = profile.runner !== undefined && runner !== profile.runner;
  const own = isOverruled ? { ...profile, command: undefined, model: undefined } : profile;
  const suitsRunner = typeof context.options.model === "string" || (runner ?? "model") === "model";
  return { ...own, runner, model: (suitsRunner ? givenModel(context) : undefined) ?? own.model };
}

function requireModel(context: Context, name: string | undefined, { settings }: Project): void {
  if (name === undefined) {
    const advice = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name one: --model ollama/NAME.";
    throw new Refusal("no_model", `No model is configured. ${advice}`);
  }
  if (typeof context.options.model !== "object" || name !== givenModel(context))
    checkModel(name, settings, context.env);
}

function uncheckedNotice(dir: string, { env }: Context): string {
  const commands = firstChoices(discoverChecks(dir, env)).map((command) => `\`${command}\``);
  const advice =
    commands.length > 0
      ? `\`muster init\` would try ${commands.join(", ")}. Run that once, or give a check with --check.`
      : "Give one with --check, or set checks in muster.yaml.";
  return `This job has no check, so its result will not be checked. ${advice}`;
}

function priceNotices(model: string, { settings }: Project): string[] {
  const [provider = "", ...id] = model.split("/");
  if (tariffOf(provider, id.join("/"), settings.prices)) return [];
  return [`No price is known for ${model}, so the cost limit cannot count it. Limit tokens, or set its "prices".`];
}

async function place(
  { env }: Context,
  request: JobRequest & { id: string },
  { settings }: Project,
  {
    wantsWorktree,
    mayHaveOutsiders,
    hasAttempts,
  }: Record<"wantsWorktree" | "mayHaveOutsiders" | "hasAttempts", boolean>,
  outside: Outside,
): Promise<Placement> {
  const asked = request.isolation ?? settings.isolation;
  const needsGit = asked === "worktree" || wantsWorktree;
  const looks = needsGit || (asked === undefined && (mayHaveOutsiders || request.isolationInGit));
  const repository = looks ? await outside(`repository ${request.dir}`, () => findRepository(request.dir, env)) : null;
  if (needsGit && !repository) {
    const advice = `Run "git init" there, or ${hasAttempts ? "start the job without attempts, which each need one" : "use shared isolation"}.`;
    throw new Refusal("not_a_repository", `Worktrees need a git repository, and ${request.dir} is in none. ${advice}`);
  }
  if (!repository || (asked ?? request.isolationInGit) !== "worktree") {
    return {
      isolation: "shared",
      isolatesOutsiders: asked === undefined && repository !== null,
      branch: null,
      notices: [],
    };
  }
  const taken = await outside(`branches ${request.dir}`, () => musterBranches({ cwd: repository.top, env }));
  const name = freeBranchName(request.branch ?? branchOf(request.id), taken);
  const branch = {
    name,
    base: request.base ?? repository.head ?? "",
    ...(request.inputs?.length && { inputs: request.inputs }),
  };
  const notices = repository.dirty
    ? [`The checkout has uncommitted changes. ${branch.name} does not include them.`]
    : [];
  return { isolation: "worktree", isolatesOutsiders: false, branch, notices };
}

async function sandboxNotices({ env }: Context, { settings }: Project, outside: Outside): Promise<string[]> {
  if (settings.sandbox === "off") return [];
  const { available, remedy } = await outside("sandbox", () => sandboxStatus(env));
  if (available) return [];
  if (settings.sandbox === "required") {
    throw new Refusal("no_sandbox", `The settings require a sandbox, and there is none. ${remedy}`);
  }
  return [`There is no sandbox, so every shell command will ask first. ${remedy}`];
}
