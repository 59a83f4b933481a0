const PATH = "Relative to the workspace, or absolute.";

/** What a model is told about the workspace tools and their arguments. */
export const DESCRIPTIONS = {
  read: {
    tool:
      "Read a text file. Returns its lines exactly, with no line numbers: at most 2,000 lines or 50 KiB, and then " +
      "the offset to go on from. To read several files, make the calls together.",
    path: PATH,
    offset: "The first line to return, counting from 1.",
    limit: "How many lines to return.",
  },
  write: {
    tool:
      "Create a file or replace all of its content, making any missing folders. It must be inside your roots. " +
      "To change part of a file, use edit.",
    path: PATH,
    content: "The whole content of the file.",
  },
  edit: {
    tool:
      "Replace one passage of a file inside your roots. Read the file first: old_text must occur exactly once, with " +
      "the same indentation. Line breaks take the file's own style, and nothing else in the file changes.",
    path: PATH,
    old_text: "The passage, copied from the file. Add neighbouring lines only as needed to make it unique.",
    new_text: "What replaces it, taken literally. Empty deletes the passage.",
  },
  bash: {
    tool:
      "Run a shell command in the workspace and get its output, with the exit code if that is not 0. Each call is a " +
      "fresh shell with no terminal or input, and what it leaves in the background is ended, so start and test a " +
      "server in one call. In the sandbox you can write only in your roots, existing git-ignored folders and " +
      "$TMPDIR (which only your commands see); there is no network, and git is read-only: status, diff and log work, " +
      "add and commit do not. Long output is cut to its end and saved to a file. For files, prefer read, edit, grep " +
      "and find.",
    command: "A bash command line.",
    timeout_seconds: "Ends the command sooner than the project's limit would.",
    network: "True if the command needs the network, as an install does. A person may be asked.",
    writes:
      'Paths outside your roots that this one command must write, such as ["package-lock.json", "node_modules"]. ' +
      "A person may be asked.",
  },
  grep: {
    tool:
      "Search the contents of files. Returns path:line:text for up to 200 matching lines. Includes dotfiles; " +
      "leaves out binary files and whatever .gitignore names.",
    pattern:
      "A regular expression in ripgrep's syntax. Escape literal ( [ { and . with \\. Start with (?i) to ignore case.",
    path: "The file or folder to search. Default: the workspace.",
  },
  find: {
    tool: "List files by name, up to 1,000. Includes dotfiles; leaves out whatever .gitignore names.",
    pattern: "A glob. With no slash it matches names at any depth (*.ts, or * for all); with one, paths (src/**/*.ts).",
    path: "The folder to list. Default: the workspace.",
  },
};
