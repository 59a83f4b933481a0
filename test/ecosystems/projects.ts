/** A project whose source says "old", and whose test passes only once it says "new". */
export interface Project {
  /** A folder that `test:ecosystems` installs, and the programs that the machine must have. */
  tool?: string;
  programs: string[];
  files: Record<string, string>;
  source: string;
  /** What its owner ran, with the network. */
  setup: string;
  /** Installs again from nothing, with no network. */
  reinstall?: string;
  test: string;
  /** The installed dependencies, in the checkout. */
  installed: string[];
  /** Where its tools download to, in the home folder. */
  caches: string[];
  /** Adds a dependency with the network, and a command that needs it. */
  addition?: { add: string; use: string };
}

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

/** A workspace: `app` tests `core` through its link, after a build by a dependency's program. */
function workspace(link: string, top: object = { workspaces: ["packages/*"] }) {
  const scripts = { test: "mkdirp dist && node build.js && node test.js" };
  return {
    ".gitignore": "node_modules/\ndist/\n*.tsbuildinfo\n.yarn/\n.pnp.*\n",
    "package.json": json({ name: "top", private: true, ...top }),
    "packages/core/package.json": json({
      name: "core",
      version: "1.0.0",
      dependencies: { ms: "2.1.3", debug: "4.3.7" },
    }),
    "packages/core/index.js": 'require("debug");\nmodule.exports = "old " + require("ms")(60000);\n',
    "packages/app/package.json": json({
      name: "app",
      version: "1.0.0",
      scripts,
      dependencies: { core: link, mkdirp: "3.0.1" },
    }),
    "packages/app/build.js":
      'const fs = require("fs");\nfs.writeFileSync("dist/answer", require("core"));\nfs.writeFileSync("app.tsbuildinfo", "");\n',
    "packages/app/test.js": 'require("assert").equal(require("fs").readFileSync("dist/answer", "utf8"), "new 1m");\n',
  };
}

const node = { programs: [], source: "packages/core/index.js", installed: ["node_modules"] };
const removeModules = "rm -rf node_modules/* node_modules/.[a-z]* packages/*/node_modules/*";
const usesAddition = "node -e 'require(\"is-number\")'";

const pnpm = (tool: string): Project => ({
  ...node,
  tool,
  files: { ...workspace("workspace:*", {}), "pnpm-workspace.yaml": "packages:\n  - packages/*\n" },
  setup: "pnpm install",
  reinstall: `${removeModules} && pnpm install --frozen-lockfile`,
  test: "pnpm -r test",
  installed: ["node_modules", "packages/app/node_modules"],
  caches: [".local/share/pnpm"],
  addition: { add: "pnpm add -w is-number@7.0.0", use: usesAddition },
});

function python(backend: string, requires: string) {
  return {
    ".gitignore": "__pycache__/\n*.egg-info/\n",
    "pyproject.toml": `[project]
name = "core"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["six==1.16.0", "pytest>=8,<9"]

[build-system]
requires = ["${requires}"]
build-backend = "${backend}"
`,
    "src/core/__init__.py": 'import six\n\nANSWER = six.ensure_str(b"old")\n',
    "tests/test_core.py": 'import core\n\n\ndef test_answer():\n    assert core.ANSWER == "new"\n',
  };
}

const c = {
  "src/core.c": 'const char *answer(void) { return "old"; }\n',
  "tests/main.c":
    '#include <string.h>\n#include <zlib.h>\nconst char *answer(void);\nint main(void) { return !zlibVersion() || strcmp(answer(), "new") != 0; }\n',
};

export const PROJECTS: Record<string, Project> = {
  npm: {
    ...node,
    files: workspace("1.0.0"),
    setup: "npm install",
    reinstall: "npm ci",
    test: "npm test -w app",
    caches: [".npm/_cacache"],
    addition: { add: "npm install is-number@7.0.0", use: usesAddition },
  },
  "pnpm 10": pnpm("pnpm-10"),
  "pnpm 12": pnpm("pnpm-12"),
  "Yarn 1": {
    ...node,
    tool: "yarn-1",
    files: workspace("1.0.0"),
    setup: "yarn install",
    reinstall: `${removeModules} && yarn install --offline --frozen-lockfile`,
    test: "yarn workspace app test",
    caches: [".cache/yarn"],
    addition: { add: "yarn add -W is-number@7.0.0", use: usesAddition },
  },
  "Yarn 4": {
    ...node,
    tool: "yarn-4",
    files: workspace("workspace:*"),
    setup: "yarn install",
    reinstall: "rm .pnp.cjs && yarn install --immutable",
    test: "yarn workspace app test",
    installed: [".pnp.cjs"],
    caches: [".yarn/berry/cache"],
    addition: { add: "yarn add is-number@7.0.0", use: `yarn ${usesAddition}` },
  },
  pip: {
    programs: ["python3"],
    files: {
      ...python("setuptools.build_meta", "setuptools>=70"),
      ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\n",
    },
    source: "src/core/__init__.py",
    // Pip's cache does not work without its index.
    setup:
      "python3 -m venv .venv && .venv/bin/pip install -e . && .venv/bin/pip download -d ~/wheels setuptools six==1.16.0",
    reinstall: "pip uninstall -y core six && pip install --no-index --find-links ~/wheels -e .",
    test: "pytest",
    installed: [".venv"],
    caches: ["wheels"],
  },
  uv: {
    tool: "uv",
    programs: ["python3"],
    files: python("hatchling.build", "hatchling"),
    source: "src/core/__init__.py",
    setup: "uv sync",
    reinstall: "uv sync --reinstall",
    test: "uv run pytest",
    installed: [".venv"],
    caches: [".cache/uv"],
    addition: { add: "uv add idna==3.10", use: ".venv/bin/python -c 'import idna'" },
  },
  Cargo: {
    programs: ["cargo"],
    files: {
      ".gitignore": "/target\n",
      "Cargo.toml": '[workspace]\nmembers = ["answer", "app"]\nresolver = "2"\n',
      "answer/Cargo.toml":
        '[package]\nname = "answer"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
      "answer/src/lib.rs": 'pub fn get() -> String {\n    format!("old {}", itoa::Buffer::new().format(1))\n}\n',
      "app/Cargo.toml":
        '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nanswer = { path = "../answer" }\n',
      "app/src/lib.rs": '#[test]\nfn is_new() {\n    assert_eq!(answer::get(), "new 1");\n}\n',
    },
    source: "answer/src/lib.rs",
    setup: "cargo fetch",
    test: "cargo test",
    installed: [],
    caches: [".cargo/registry"],
    addition: { add: "cargo add -p app cfg-if@1 && cargo fetch", use: "cargo build" },
  },
  Go: {
    programs: ["go"],
    files: {
      ".gitignore": "/bin/\n",
      "go.mod": "module example.com/top\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
      "core/core.go":
        'package core\n\nimport "github.com/google/uuid"\n\nfunc Answer() string { return "old " + uuid.Nil.String()[:1] }\n',
      "main.go": 'package main\n\nimport "example.com/top/core"\n\nfunc main() { println(core.Answer()) }\n',
      "main_test.go":
        'package main\n\nimport (\n\t"testing"\n\n\t"example.com/top/core"\n)\n\nfunc TestAnswer(t *testing.T) {\n\tif core.Answer() != "new 0" {\n\t\tt.Fail()\n\t}\n}\n',
    },
    source: "core/core.go",
    setup: "go mod tidy",
    test: "go build -o bin/ . && go test ./...",
    installed: [],
    caches: ["go/pkg/mod", ".cache/go-build"],
  },
  Maven: {
    programs: ["mvn"],
    files: {
      ".gitignore": "target/\n",
      "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId><artifactId>core</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>
  </dependencies>
</project>
`,
      "src/main/java/Core.java": 'class Core { static String answer() { return "old"; } }\n',
      "src/test/java/CoreTest.java":
        'public class CoreTest { @org.junit.Test public void isNew() { org.junit.Assert.assertEquals("new", Core.answer()); } }\n',
    },
    source: "src/main/java/Core.java",
    setup: "true",
    test: "mvn -B -q test",
    installed: [],
    caches: [".m2/repository"],
  },
  make: {
    programs: ["make", "cc"],
    files: {
      ...c,
      ".gitignore": "*.o\n/check\n",
      Makefile: "test: check\n\t./check\n\ncheck: src/core.o tests/main.o\n\t$(CC) -o $@ $^ -lz\n",
    },
    source: "src/core.c",
    setup: "true",
    test: "make test",
    installed: [],
    caches: [],
  },
  CMake: {
    programs: ["cmake", "cc"],
    files: {
      ...c,
      ".gitignore": "build/\n",
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(core C)
find_package(ZLIB REQUIRED)
add_executable(check src/core.c tests/main.c)
target_link_libraries(check ZLIB::ZLIB)
enable_testing()
add_test(NAME check COMMAND check)
`,
    },
    source: "src/core.c",
    setup: "true",
    test: "cmake -B build && cmake --build build && ctest --test-dir build",
    installed: [],
    caches: [],
  },
};
