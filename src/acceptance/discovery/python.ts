import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isFolder } from "../../config/files.js";
import type { Candidate, Folder } from "./candidate.js";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "Pipfile", "manage.py"];
const REQUIREMENTS = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt"];

/** The tools that the project configures, run in its own environment. */
export function pythonChecks(folder: Folder): Candidate[] {
  const { has, read } = folder;
  if (![...MANIFESTS, ...REQUIREMENTS].some(has)) return [];
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini"].map(read).join("\n");
  const uses = (tool: string, ...files: string[]): boolean =>
    new RegExp(String.raw`^\s*\[(tool[.:])?${tool}[.\]]`, "m").test(settings) || files.some(has);
  const python = interpreterOf(folder);
  const found: Candidate[] = [];

  const tests = ["tests", "test"].find((name) => holdsTests(join(folder.dir, name)));
  const needsPytest = [...MANIFESTS, ...REQUIREMENTS].some((name) => /\bpytest\b/i.test(read(name)));
  if (needsPytest || uses("pytest", "pytest.ini", "pytest.toml", "conftest.py", `${tests}/conftest.py`)) {
    found.push({ kind: "test", command: `${python} -m pytest` });
  } else if (has("manage.py")) found.push({ kind: "test", command: `${python} manage.py test` });
  else if (tests || holdsTests(folder.dir)) {
    // unittest passes over tests that are plain functions, so it comes second.
    const start = tests && !has(`${tests}/__init__.py`) ? ` -s ${tests}` : "";
    found.push({ kind: "test", command: `${python} -m pytest` });
    found.push({ kind: "test", command: `${python} -m unittest discover${start}`, isFallback: true });
  }

  // Ruff's settings can make it fix what it finds.
  if (uses("ruff", "ruff.toml", ".ruff.toml"))
    found.push({ kind: "lint", command: `${python} -m ruff check --no-fix` });
  else if (uses("flake8", ".flake8")) {
    const venv = /^([\w.]+)\/bin\//.exec(python)?.[1] ?? ".venv";
    found.push({ kind: "lint", command: `${python} -m flake8 --extend-exclude ${venv}` });
  }

  if (uses("mypy", "mypy.ini", ".mypy.ini")) {
    const namesFiles = /^\s*\[(tool\.)?mypy\](\n(?!\s*\[).*)*?\n\s*(files|packages|modules)\s*=/m.test(settings);
    found.push({ kind: "types", command: `${python} -m mypy${namesFiles ? "" : has("src") ? " src" : " ."}` });
  } else if (uses("pyright", "pyrightconfig.json")) found.push({ kind: "types", command: `${python} -m pyright` });
  return found;
}

/** Tools are run as modules, because the scripts of a virtual environment name it by its absolute path. */
function interpreterOf({ has, isInstalled }: Folder): string {
  // Without --frozen, uv may rewrite its lock file.
  if (has("uv.lock") && isInstalled("uv")) return "uv run --frozen python";
  const venv = [".venv", "venv", "env"].find((name) => has(`${name}/pyvenv.cfg`));
  if (venv) return `${venv}/bin/python`;
  if (has("poetry.lock") && isInstalled("poetry")) return "poetry run python";
  if (has("Pipfile") && isInstalled("pipenv")) return "pipenv run python";
  return "python3";
}

function holdsTests(dir: string): boolean {
  return isFolder(dir) && readdirSync(dir).some((name) => /^(test.*|.*_test|conftest)\.py$/.test(name));
}
