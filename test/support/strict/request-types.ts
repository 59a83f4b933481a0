import { fileURLToPath } from "node:url";
import ts from "typescript";
import type { Rules } from "./rules.js";

/** It is never written. Its place decides where packages are looked for. */
const FILE = fileURLToPath(new URL("requests.ts", import.meta.url));
const OPTIONS: ts.CompilerOptions = {
  strict: true,
  skipLibCheck: true,
  types: [],
  lib: ["lib.es2023.d.ts"],
  module: ts.ModuleKind.Preserve,
};

/** An SDK's type as JSON has it: an enum's members as text in either case, and `Defaulted` keys optional. */
const WIRE = `type Wire<T, Defaulted = never> =
  T extends string ? \`\${T}\` | Lowercase<\`\${T}\`>
  : T extends (infer Item)[] ? Wire<Item, Defaulted>[]
  : T extends object
    ? { [K in keyof T as Exclude<K, Defaulted>]: Wire<T[K], Defaulted> } & { [K in keyof T as Extract<K, Defaulted>]?: T[K] }
  : T;`;

const disk = ts.createCompilerHost(OPTIONS);
const parsed = new Map<string, ts.SourceFile | undefined>();

/** What the compiler finds wrong with these bodies as requests of the provider's own SDK, unknown keys included. */
export function typeErrors({ types, extensions = [] }: Rules, bodies: unknown[]): string[] {
  const literals = bodies.map((body) =>
    JSON.stringify(body, (key, value) => (extensions.includes(key) ? undefined : value)),
  );
  const text = [types, WIRE, ...literals.map((literal, index) => `const r${index}: Request = ${literal};`)].join("\n");
  const getSourceFile: ts.CompilerHost["getSourceFile"] = (name, version) => {
    if (name === FILE) return ts.createSourceFile(name, text, version);
    if (!parsed.has(name)) parsed.set(name, disk.getSourceFile(name, version));
    return parsed.get(name);
  };
  const program = ts.createProgram([FILE], OPTIONS, { ...disk, getSourceFile });
  const file = program.getSourceFile(FILE);
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(({ messageText }) =>
    ts.flattenDiagnosticMessageText(messageText, "\n"),
  );
}
