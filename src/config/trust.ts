import { describeWish, forgetWishes, recordWishes, type Wish } from "./consent.js";
import { type ProjectOptions, readProject } from "./project.js";

/** Trusts what the project's files ask for, exactly as it reads now. Returns a line for each part. */
export async function trustProject(options: Omit<ProjectOptions, "trust">): Promise<string[]> {
  const wishes: Wish[] = [];
  await readProject(options, (wish) => {
    wishes.push(wish);
    return true;
  });
  await recordWishes(options.dir, options.home, wishes);
  return wishes.map(describeWish);
}

/** Forgets the project's trust. It works even while the project's files are broken. */
export async function revokeTrust(options: Omit<ProjectOptions, "trust">): Promise<void> {
  await forgetWishes(options.dir, options.home);
}
