/** Each file's content, by its path. */
export type Files = ReadonlyMap<string, string>;

export const BASE = "c0";

/** A repository in memory, whose first commit is empty. */
export class Git {
  /** The tip of each job's branch, by the job's id. */
  readonly branches = new Map<string, string>();
  /** By folder: the last commit there, and the last that it took from its job's branch. */
  readonly worktrees = new Map<string, { head: string; taken: string }>();
  private readonly commits = new Map([[BASE, { history: new Set([BASE]), files: new Map() as Files, madeIn: "" }]]);

  commit(parents: string[], files: Files, madeIn: string): string {
    const id = `c${this.commits.size}`;
    this.commits.set(id, { history: new Set([id, ...parents.flatMap((each) => this.historyOf(each))]), files, madeIn });
    return id;
  }

  filesOf(commit: string): Files {
    return this.commits.get(commit)?.files ?? new Map();
  }

  holds(commit: string, earlier: string): boolean {
    return this.historyOf(commit).includes(earlier);
  }

  /** The names of the worktrees whose work is on a job's branch. */
  sourcesOf(jobId: string): Set<string | undefined> {
    return new Set(this.historyOf(this.branches.get(jobId) ?? BASE).map((each) => this.commits.get(each)?.madeIn));
  }

  private historyOf(commit: string): string[] {
    return [...(this.commits.get(commit)?.history ?? [])];
  }
}
