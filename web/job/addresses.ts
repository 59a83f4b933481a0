/** A name may hold any character, so it goes in the query. */
export function taskAddress(jobId: string, task: string): string {
  return `/jobs/${jobId}/task?${new URLSearchParams({ task })}`;
}

export function memberAddress(jobId: string, member: string): string {
  return `/jobs/${jobId}/member?${new URLSearchParams({ member })}`;
}

/** The pages above a task's or a member's. */
export function trailOf(jobId: string): [string, string][] {
  return [
    ["/jobs", "Jobs"],
    [`/jobs/${jobId}`, jobId],
  ];
}
