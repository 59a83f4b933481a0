// Writes schema.d.ts from the built server's OpenAPI document, so the client's types cannot fall behind it.
import { writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";
import { createApp } from "../../dist/server/app.js";
import { changesRoute } from "../../dist/server/changes.js";
import { loginRoutes } from "../../dist/server/people/login.js";
import { ROUTES } from "../../dist/server/routes.js";

const app = createApp({ routes: [...ROUTES, ...loginRoutes(), changesRoute()] });
const { paths, components } = app.getOpenAPI31Document({ openapi: "3.1.0", info: {} });

function object(fields) {
  const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
  return { type: "object", properties, required: fields.filter((field) => field.required).map(({ name }) => name) };
}

function operation({ parameters = [], requestBody, responses }) {
  const schemaOf = ({ content }) => Object.values(content)[0].schema;
  const parts = parameters.filter((each) => each.in === "path");
  const query = parameters.filter((each) => each.in === "query");
  if (query.length > 0) parts.push({ name: "query", schema: object(query) });
  if (requestBody) parts.push({ name: "body", schema: schemaOf(requestBody), required: requestBody.required });
  return object([
    { name: "input", schema: object(parts), required: true },
    { name: "reply", schema: schemaOf(Object.values(responses)[0]), required: true },
  ]);
}

const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, each]) => {
    return { name: `${method.toUpperCase()} ${path}`, schema: operation(each), required: true };
  }),
);
for (const [title, schema] of Object.entries(components.schemas)) schema.title = title;
const options = { additionalProperties: false, format: false, ignoreMinAndMaxItems: true };
const types = await compile({ ...object(operations), components }, "Operations", options);
await writeFile(new URL("schema.d.ts", import.meta.url), types);
