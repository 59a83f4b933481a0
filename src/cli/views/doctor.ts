import { table } from "../terminal/layout.js";
import { type Line, toned } from "../terminal/line.js";

export interface Finding {
  name: string;
  /** Only a `problem` stops jobs from running; what is `absent` is optional. */
  status: "ok" | "absent" | "warning" | "problem";
  detail: string;
  remedy?: string;
}

const MARKS = {
  ok: toned("good", "✓ ok"),
  absent: toned("dim", "- absent"),
  warning: toned("warn", "! warning"),
  problem: toned("bad", "✗ problem"),
};

export function doctorLines(findings: readonly Finding[]): Line[] {
  return table(
    findings.flatMap(({ name, status, detail, remedy }) => {
      const [first = "", ...rest] = detail.split("\n");
      const more = [...rest, ...(remedy ? [toned("dim", remedy)] : [])];
      return [[MARKS[status], name, first], ...more.map((line) => ["", "", line])];
    }),
  );
}
