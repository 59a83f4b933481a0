import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Where `npm run test:forges` has put GitHub's OpenAPI description and Ajv. Without it nothing is validated. */
const folder = process.env.TEST_GITHUB_DESCRIPTION;
export const hasDescription = Boolean(folder);

export interface Exchange {
  /** A method, and a path of the description after `/repos/{owner}/{repo}`. */
  route: string;
  query: URLSearchParams;
  sent?: unknown;
  status: number;
  reply?: unknown;
}

let loaded: ReturnType<typeof load> | undefined;

function load() {
  const require = createRequire(join(folder ?? "", "package.json"));
  const text = readFileSync(join(folder ?? "", "api.github.com.json"), "utf8");
  const description = JSON.parse(text, (key, value) => {
    if (key === "examples" || key === "x-webhooks") return undefined;
    if (typeof value?.nullable !== "boolean") return value;
    // OpenAPI allows `nullable` with no type, and with an `enum` that lacks null. JSON Schema says it this way.
    const { nullable, ...schema } = value;
    return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
  });
  const Ajv = require("ajv");
  const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, logger: false });
  require("ajv-formats")(ajv);
  const resolve = (part) =>
    part?.$ref
      ? part.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description)
      : part;
  ajv.addSchema({ components: { schemas: description.components.schemas } }, "github");

  const compiled = new Map();
  const faultIn = (what: string, schema: object, value: unknown): string[] => {
    if (!compiled.has(schema)) {
      const rooted = JSON.stringify(schema).replaceAll('"#/components/', '"github#/components/');
      compiled.set(schema, ajv.compile(JSON.parse(rooted)));
    }
    const validate = compiled.get(schema);
    return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar: what })];
  };
  return { description, resolve, faultIn };
}

/** Where a request or its reply departs from GitHub's description. */
export function departures({ route, query, sent, status, reply }: Exchange): string[] {
  if (!folder) return [];
  loaded ??= load();
  const { description, resolve, faultIn } = loaded;
  const [method = "", path] = route.split(" ");
  const operation = description.paths[`/repos/{owner}/{repo}${path}`]?.[method.toLowerCase()];
  if (!operation) return ["there is no such operation"];
  const schemaOf = (part) => resolve(part)?.content?.["application/json"]?.schema;
  const faults: string[] = [];

  const parameters = operation.parameters.map(resolve).filter((parameter) => parameter.in === "query");
  for (const [name, value] of query) {
    const schema = parameters.find((parameter) => parameter.name === name)?.schema;
    if (!schema) faults.push(`there is no parameter ${name}`);
    else faults.push(...faultIn(name, schema, schema.type === "integer" ? Number(value) : value));
  }

  const request = schemaOf(operation.requestBody);
  if (request) faults.push(...faultIn("request", request, sent));
  for (const field of Object.keys(sent ?? {})) {
    if (!resolve(request)?.properties?.[field]) faults.push(`there is no field ${field}`);
  }

  const response = operation.responses[status];
  if (!response && status < 400) faults.push(`there is no status ${status}`);
  // The description lists only some of each operation's errors.
  const schema = response ? schemaOf(response) : description.components.schemas["basic-error"];
  if (schema) faults.push(...faultIn("reply", schema, reply));
  return faults;
}
