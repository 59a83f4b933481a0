import { expect, test } from "vitest";
import { z } from "zod";
import { planSchema } from "./plan.js";
import { settingsSchema } from "./settings-schema.js";

// After a change, `npx vitest run src/config/schemas.test.ts --update` writes the files again.
test.each([
  ["plan", planSchema],
  ["settings", settingsSchema],
])("the shipped %s schema is current", async (name, schema) => {
  const json = { title: `Muster ${name}`, ...z.toJSONSchema(schema, { target: "draft-7" }) };
  await expect(`${JSON.stringify(json, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.json`);
});
