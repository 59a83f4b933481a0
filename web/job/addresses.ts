/** A name may hold any character, so it goes in the query. */
export function taskAddress(jobId: string, task: string): string {
  return `/jobs/${jobId}/task?${new URLSearchParams({ task })}`;
}

export function memberAddress(jobId: string, member: string): string {
  return `/jobs/${jobId}/member?${new URLSearchParams({ member })}`;
}
