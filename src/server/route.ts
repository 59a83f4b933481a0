import type { Context } from "hono";
import { z } from "zod";
import type { Command } from "../kernel/kernel.js";
import type { Actor } from "../people/users.js";
import type { Host } from "../runtime/host.js";
import type { Session } from "../store/store.js";

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

/** What a handler gets. The query and the body have passed their schemas. */
export interface PublicCall<Path = string, Query = unknown, Body = unknown> {
  host: Host;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  /** For headers and raw bodies. */
  http: Context;
  /** The origin at which people and other programs reach the server. */
  address(): Promise<string>;
  read<T>(work: (session: Session) => Promise<T>): Promise<T>;
  /**
   * The request's one command. When a POST repeats an `Idempotency-Key`, `work` does not run, and this gives what it
   * gave the first time; so `work` returns plain JSON.
   */
  transact<T>(work: (command: Command) => Promise<T>): Promise<T>;
  /** A further change, which a repeated request makes again. */
  write<T>(work: (session: Session) => Promise<T>): Promise<T>;
}

export interface Call<Path = string, Query = unknown, Body = unknown> extends PublicCall<Path, Query, Body> {
  actor: Actor;
  /** Refuses if the caller would no longer be given this reply. For one that lasts. */
  confirm(): Promise<unknown>;
  /** Yields at once, and then whenever the workspace's people or rights may have changed. */
  rightsChanges(signal: AbortSignal): AsyncIterable<unknown> | Iterable<unknown>;
}

type Method = "get" | "post" | "patch" | "put" | "delete";

interface Shape<Verb, Path, Query, Body, Reply> {
  /** The OpenAPI operation id, such as `startJob`. Generated clients use it, so it never changes. */
  name: string;
  method: Verb;
  /** Under `/api/v1`, with `{name}` for a parameter. */
  path: Path;
  summary: string;
  query?: z.ZodType<Query> & z.ZodObject;
  /** JSON. A request may leave the body out if `{}` passes. */
  body?: Body;
  /** `.meta({ id: "Name" })` makes a schema a named component. */
  reply: z.ZodType<Reply>;
  /** Default: 200. */
  status?: 200 | 201 | 202;
  /** The reply is a stream of server-sent events, each of which carries one `reply`. */
  streams?: boolean;
}

type Handler<Given, Reply> = (call: Given) => Promise<NoInfer<Reply> | Response>;

export type Route = Shape<Method, string, unknown, z.ZodType, unknown> &
  (
    | { access: "people" | "runs"; handle: Handler<Call, unknown> }
    | { access: "public"; handle: Handler<PublicCall, unknown> }
  );

/** A route whose type remembers what it takes and gives, for its clients. `wire` has no value at run time. */
export type TypedRoute<Verb extends Method, Path extends string, Query, Sent, Reply> = Route & {
  wire: {
    name: `${Uppercase<Verb>} ${Path}`;
    input: Record<ParamsOf<Path>, string> & { query?: Partial<Query> } & (object extends Sent
        ? { body?: Sent }
        : { body: Sent });
    reply: Reply;
  };
};

/**
 * A route for a person's token; with `runs`, a run's token reaches the handler too.
 * To refuse, throw a `Refusal`: `not_found` for another workspace's object, `forbidden` for a missing right.
 */
export function route<Verb extends Method, Path extends string, Reply, Query, Body extends z.ZodType>(
  definition: Shape<Verb, Path, Query, Body, Reply> & {
    runs?: boolean;
    handle: Handler<Call<Path, Query, z.output<Body>>, Reply>;
  },
): TypedRoute<Verb, Path, Query, z.input<Body>, Reply> {
  return { ...definition, access: definition.runs ? "runs" : "people" } as never;
}

/** A route that takes no token, so its handler must check a signature or a secret itself. */
export function publicRoute<Verb extends Method, Path extends string, Reply, Query, Body extends z.ZodType>(
  definition: Shape<Verb, Path, Query, Body, Reply> & {
    handle: Handler<PublicCall<Path, Query, z.output<Body>>, Reply>;
  },
): TypedRoute<Verb, Path, Query, z.input<Body>, Reply> {
  return { ...definition, access: "public" } as never;
}

/** One line, such as a name or an id. Unlike free text it is fit for a plain column, a header or a log. */
export const lineSchema = z
  .string()
  .trim()
  .min(1, "empty. Give some text.")
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "has a control character in it. Give one line of text.");

export const projectField = lineSchema.optional().describe("A project's id or name. Optional when there is only one.");

export const timeSchema = z.number().describe("Milliseconds since the epoch.");

/** The reply of a command that has nothing to report. */
export const doneSchema = z.object({}).meta({ id: "Done" });
