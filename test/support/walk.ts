import type { apiClient } from "./server.js";

type Client = ReturnType<typeof apiClient>;

interface Schema {
  $ref?: string;
  type?: string;
  enum?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  required?: string[];
  properties?: Record<string, Schema>;
}

interface Described {
  operationId: string;
  parameters?: { name: string; in: string; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
  responses: Record<string, { content?: object }>;
}

export interface ApiRequest {
  operation: string;
  method: string;
  path: string;
  body: unknown;
  /** What it names in its path. */
  target: string | undefined;
  isStream: boolean;
}

export interface Exchange extends ApiRequest {
  status: number;
  text: string;
}

/** The least that passes a schema, so that a request gets as far as its rights. `id` goes into each field for an id. */
function sampleOf(schema: Schema, id = "x", name = "", also: string[] = []): unknown {
  const { type = "", required = [], properties = {}, anyOf = schema.oneOf } = schema;
  if (anyOf?.[0]) return sampleOf(anyOf[0], id, name);
  if (type === "object") {
    return Object.fromEntries([...required, ...also].map((key) => [key, sampleOf(properties[key] ?? {}, id, key)]));
  }
  return (
    schema.enum?.[0] ?? { array: [], boolean: true, integer: 1, number: 1 }[type] ?? (/id$/i.test(name) ? id : "x")
  );
}

/**
 * Requests for every operation of the server's own OpenAPI document. Nothing says which value suits which parameter,
 * so each is tried in each: in the path, in every parameter of the query, and in the ids of the body.
 */
export async function everyRequest(api: Client, values: string[]): Promise<ApiRequest[]> {
  const paths: Record<string, Record<string, Described>> = (await api.get("/openapi.json")).paths;
  const all = Object.entries(paths).flatMap(([pattern, methods]) =>
    Object.entries(methods).flatMap(([method, { operationId, parameters = [], requestBody, responses }]) => {
      const inQuery = parameters.filter((each) => each.in === "query");
      const hasTarget = pattern.includes("{");
      // Under a target, free text adds nothing that the target's own check does not cover.
      const queries = inQuery.flatMap(({ name, schema }) =>
        (schema.enum ?? ["true", ...(hasTarget ? [] : values)]).map((value) => `?${name}=${encodeURIComponent(value)}`),
      );
      const schema = requestBody?.content["application/json"]?.schema;
      const isStream = Object.values(responses).some(({ content = {} }) => "text/event-stream" in content);
      // A body that needs one of several fields marks none as required.
      const also = hasTarget || schema?.required ? [] : Object.keys(schema?.properties ?? {}).slice(0, 1);
      return (hasTarget || schema ? values : [undefined]).flatMap((value) =>
        ["", ...queries].map((query) => ({
          operation: operationId,
          method: method.toUpperCase(),
          path: pattern.replaceAll(/\{\w+\}/g, encodeURIComponent(value ?? "")) + query,
          body: schema && sampleOf(schema, hasTarget ? undefined : value, "", also),
          target: hasTarget ? value : undefined,
          isStream,
        })),
      );
    }),
  );
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}

/** Resolves once the reply has begun. `ended` has all of it, which for a stream is when the stream closes. */
export async function begin(client: Client, request: ApiRequest): Promise<{ ended: Promise<Exchange> }> {
  const response = await client.request(request.method, request.path, request.body);
  return { ended: response.text().then((text) => ({ ...request, status: response.status, text })) };
}
