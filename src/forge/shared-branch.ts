import type { Context } from "../runtime/context.js";
import type { SharedStart } from "../runtime/pull-requests.js";
import { isAncestor } from "../workspace/git/commits.js";
import { isPassing } from "../workspace/git/remote.js";
import { commitOf } from "../workspace/git/repository.js";
import { ForgeUnavailable } from "./api/forge.js";
import { personalGit, requireIdentity } from "./commit.js";
import { findOrigin } from "./locate.js";
import { checkPublishing } from "./prepare.js";
import { requireBase } from "./publish.js";

/**
 * Refuses a job whose branch could not become a pull request. Only for a new branch is the forge asked: nobody pulls in
 * a server's clone, so the branch starts from the forge's commit if that is ahead.
 */
export async function prepareShared(
  context: Context,
  dir: string,
  from: string | null,
  isNew: boolean,
): Promise<SharedStart> {
  const origin = await findOrigin(dir, context);
  const { checkout } = origin.remote;
  await requireIdentity(personalGit(checkout, context));
  if (!isNew) return { notices: [] };

  const own = await commitOf(checkout.git, "HEAD");
  const notices = await checkPublishing(context, origin, from || undefined, own ?? undefined);
  try {
    const tip = await requireBase(origin, from || (await origin.forge.repository()).defaultBranch);
    return { notices, base: !own || (await isAncestor(checkout.git, own, tip)) ? tip : undefined };
  } catch (error) {
    if (error instanceof ForgeUnavailable || isPassing(error)) return { notices };
    throw error;
  }
}
