import { writeFileSync } from "node:fs";

/** A Vitest reporter for the errors that belong to no test, which the JSON report leaves out. */
export default class Unhandled {
  onTestRunEnd(_modules, errors) {
    writeFileSync("unhandled.json", JSON.stringify(errors.map(({ message }) => message)));
  }
}
