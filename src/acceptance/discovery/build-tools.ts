import ignore from "ignore";
import { followGoals, includesOf } from "../makefiles.js";
import { type Candidate, type Folder, objectionTo } from "./candidate.js";

// The commands of Cargo, Go, Maven, CMake and make.

export function cargoChecks({ has, read }: Folder): Candidate[] {
  if (!has("Cargo.toml")) return [];
  const scope = /^\s*\[workspace[.\]]/m.test(read("Cargo.toml")) ? " --workspace" : "";
  return [
    { kind: "test", command: `cargo test${scope}` },
    { kind: "lint", command: `cargo clippy${scope}` },
  ];
}

export function goChecks({ has, read, isInstalled }: Folder): Candidate[] {
  // At the top of a workspace, `./...` leaves out the modules.
  const uses = read("go.work").matchAll(/^\s*(?:use\s+)?(\.(?:\/[\w.-]+)*)\/?\s*(?:\/\/.*)?$/gm);
  const modules = has("go.work") ? [...uses].map(([, path]) => path) : has("go.mod") ? ["."] : [];
  if (modules.length === 0) return [];
  const packages = modules.map((path) => `${path}/...`).join(" ");
  const hasLinter = ["yml", "yaml", "toml"].some((end) => has(`.golangci.${end}`)) && isInstalled("golangci-lint");
  const linter: Candidate[] = hasLinter ? [{ kind: "lint", command: `golangci-lint run --fix=false ${packages}` }] : [];
  return [
    { kind: "test", command: `go test ${packages}` },
    ...linter,
    { kind: "lint", command: `go vet ${packages}`, isFallback: hasLinter },
  ];
}

export function mavenChecks({ has, isInstalled }: Folder): Candidate[] {
  if (!has("pom.xml")) return [];
  const maven = isInstalled("./mvnw") ? "./mvnw" : has("mvnw") ? "sh mvnw" : "mvn";
  // The wrapper has to download Maven, which an installed one does not.
  const installed: Candidate[] =
    maven !== "mvn" && isInstalled("mvn") ? [{ kind: "test", command: "mvn -B test", isFallback: true }] : [];
  return [{ kind: "test", command: `${maven} -B test` }, ...installed];
}

export function cmakeChecks({ read }: Folder): Candidate[] {
  const lists = read("CMakeLists.txt");
  if (!/^\s*project\s*\(/im.test(lists)) return [];
  // A build folder that git does not ignore would be part of every delivery.
  const isIgnored = ignore().add(read(".gitignore")).ignores("build/");
  const out = isIgnored ? "build" : "build/check";
  const hide = isIgnored ? "" : `mkdir -p ${out} && echo '*' > ${out}/.gitignore && `;
  const build = `${hide}cmake -S . -B ${out} && cmake --build ${out}`;
  const hasTests = /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im.test(lists);
  const test = `${build} && ctest --test-dir ${out} --output-on-failure --no-tests=error`;
  return [hasTests ? { kind: "test", command: test } : { kind: "types", command: build }];
}

const TARGETS: [Candidate["kind"], string[]][] = [
  ["test", ["test", "tests", "check"]],
  ["lint", ["lint"]],
  ["types", ["typecheck", "type-check"]],
];

/** A makefile mostly wraps the commands of the other tools, so its targets stand in where those are missing or fail. */
export function makeChecks({ has, read }: Folder): Candidate[] {
  const name = ["GNUmakefile", "makefile", "Makefile"].find(has);
  // One that CMake wrote holds absolute paths.
  if (!name || has("CMakeCache.txt")) return [];
  const makefile = [name, ...includesOf(read(name))].map(read).join("\n");
  const defines = (target: string): boolean =>
    new RegExp(`^([^\\s:=#]+ +)*${target}( [^:=\\n]*)?::?(?![:=])`, "m").test(makefile);

  return TARGETS.flatMap(([kind, targets]) => {
    const target = targets.find(defines);
    if (!target) return [];
    const { commands } = followGoals(makefile, [target]);
    const inner = commands.flatMap((line) => /\bmake\s+([\w\s-]+)/.exec(line)?.[1]?.split(/\s+/) ?? []).filter(Boolean);
    const objection = objectionTo([...commands, ...followGoals(makefile, inner).commands]);
    return [{ kind, command: `make ${target}`, isFallback: true, ...(objection && { objection }) }];
  });
}
