import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { serverProject } from "../support/server.js";

/** A field that is called `summary` or `description` has a schema for its value, and stays. */
const withoutProse = (key: string, value: unknown) =>
  (key === "summary" || key === "description") && typeof value === "string" ? undefined : value;

test("the OpenAPI document, without its prose", async () => {
  const { api } = await serverProject();
  const document = JSON.parse(JSON.stringify(await api.get("/openapi.json")), withoutProse);
  const text = dump(document, { sortKeys: true, flowLevel: 5, lineWidth: -1 });
  await expect(text).toMatchFileSnapshot("__snapshots__/openapi.txt");
});
