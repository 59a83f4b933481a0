/** Where in a plan or a request the fault lies, such as `["members", 2, "depends_on"]`. */
export type Place = readonly (string | number)[];

/**
 * A request that Muster will not carry out. Nothing was written, and the message says what to do instead.
 * People see the message without a stack trace; a model gets it as a tool result.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    /** Stable, in snake_case, for programs to match on. */
    readonly code: string,
    message: string,
    readonly place?: Place,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
