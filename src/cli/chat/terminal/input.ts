import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import {
  type AutocompleteProvider,
  decodeKittyPrintable,
  Editor,
  KeybindingsManager,
  matchesKey,
  setKeybindings,
  type Terminal,
  type TUI,
  TUI_KEYBINDINGS,
} from "@earendil-works/pi-tui";
import { textOf } from "../../../workspace/files.js";
import { brief, disarm, paint, type Tone, toned } from "../../terminal/line.js";
import { count } from "../../views/figures.js";

setKeybindings(
  new KeybindingsManager(TUI_KEYBINDINGS, {
    "tui.editor.cursorUp": ["up", "ctrl+p"],
    "tui.editor.cursorDown": ["down", "ctrl+n"],
    "tui.input.newLine": ["shift+enter", "alt+enter", "ctrl+j"],
  }),
);

const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
/** A longer paste is shown as a marker. */
const PASTE = { lines: 10, chars: 1000 };
const HISTORY = { entries: 1000, chars: 4000 };
const SAVE_MS = 300;

interface Options {
  terminal: Terminal;
  /** Where the history and an unsent text are kept. */
  folder: string;
  colour: boolean;
  completion: AutocompleteProvider;
  onSubmit(): void;
  onChange(): void;
}

/** The text that the person is typing, with their history. It outlasts the process. */
export class Input {
  private readonly editor: Editor;
  private readonly pastes = new Map<string, string>();
  /** Oldest first. */
  private readonly history: string[];
  private search: { query: string; skip: number } | null = null;
  private saving: NodeJS.Timeout | undefined;
  /** The editor's text before the key that it is handling. */
  private before = "";

  constructor(private readonly options: Options) {
    const { terminal, folder, colour, completion, onChange } = options;
    const tone = (name: Tone) => (text: string) => paint(toned(name, text), colour);
    const dim = tone("dim");
    const selectList = {
      selectedPrefix: tone("busy"),
      selectedText: tone("busy"),
      description: dim,
      scrollInfo: dim,
      noMatch: dim,
    };
    // The editor asks its screen only for its height, and to be drawn.
    this.editor = new Editor({ terminal, requestRender: onChange } as unknown as TUI, { borderColor: dim, selectList });
    this.editor.focused = true;
    this.editor.setAutocompleteProvider(completion);
    this.editor.onSubmit = (text) => {
      // The editor has emptied itself and trimmed the text. Both wait until the text has been taken.
      this.editor.setText(this.before.trim() === text || !this.before.startsWith("/") ? this.before : text);
      options.onSubmit();
    };

    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lines = textOf(join(folder, "history")).split("\n").slice(-HISTORY.entries);
    this.history = lines.filter(Boolean).map((line) => cleaned(line.replaceAll("\v", "\n")));
    for (const entry of this.history) this.editor.addToHistory(entry);
    this.paste(textOf(join(folder, "draft")));
  }

  get isEmpty(): boolean {
    return this.search === null && this.editor.getText() === "";
  }

  /** Whether Esc is the editor's own, to close a list or a search. */
  get wantsEscape(): boolean {
    return this.search !== null || this.editor.isShowingAutocomplete();
  }

  /** With each paste in full. */
  get text(): string {
    return this.editor.getText().replace(/\[paste \d+: \w+ \w+\]/g, (marker) => this.pastes.get(marker) ?? marker);
  }

  clear(): void {
    this.editor.setText("");
    this.search = null;
    this.saveSoon();
  }

  /** Empties the editor into the history, and gives a function that puts its text back before whatever has been typed since. */
  take(): () => void {
    const [shown, whole] = [this.editor.getText(), this.text];
    this.clear();
    this.editor.addToHistory(shown);
    if (whole.trim() && whole.length <= HISTORY.chars && whole !== this.history.at(-1)) {
      this.history.push(whole);
      this.write("history", (path) => appendFileSync(path, `${whole.replaceAll("\n", "\v")}\n`, { mode: 0o600 }));
    }
    return () => {
      this.editor.setText([shown, this.editor.getText()].filter(Boolean).join("\n"));
      this.saveSoon();
    };
  }

  paste(given: string): void {
    const text = cleaned(given);
    const lines = text.split("\n").length;
    // The editor would turn tabs into spaces.
    const isFolded = lines > PASTE.lines || text.length > PASTE.chars || (lines > 1 && text.includes("\t"));
    const size = lines > 1 ? count(lines, "line") : count(text.length, "character");
    const marker = `[paste ${this.pastes.size + 1}: ${size}]`;
    if (isFolded) this.pastes.set(marker, text);
    this.editor.insertTextAtCursor(isFolded ? marker : text);
  }

  press(data: string): void {
    this.before = this.editor.getText();
    const pasted = data.startsWith(PASTE_START) && data.slice(PASTE_START.length, -PASTE_END.length);
    if (this.search) this.pressInSearch(this.search, pasted || data);
    else if (pasted !== false) this.paste(pasted);
    else if (matchesKey(data, "ctrl+r")) this.search = { query: "", skip: 0 };
    else if (data < " " || data.startsWith("\x1b") || data === "\x7f" || data === disarm(data))
      this.editor.handleInput(data);
    this.saveSoon();
  }

  render(width: number): string[] {
    // The editor colours each character of a border by itself.
    const rows = this.editor.render(width).map((row) => row.replaceAll("─\x1b[0m\x1b[2m", "─"));
    if (!this.search) return rows;
    const [top = ""] = rows;
    const line = [toned("busy", `search "${this.search.query}": `), brief(this.match(this.search) ?? "no match", 200)];
    return [top, paint(line, this.options.colour), top];
  }

  save(): void {
    clearTimeout(this.saving);
    const { text } = this;
    this.write("draft", (path) => (text ? writeFileSync(path, text, { mode: 0o600 }) : rmSync(path, { force: true })));
  }

  private saveSoon(): void {
    clearTimeout(this.saving);
    this.saving = setTimeout(() => this.save(), SAVE_MS).unref();
  }

  private write(name: string, write: (path: string) => void): void {
    try {
      write(join(this.options.folder, name));
    } catch {
      // A full disk must not take the text off the screen too.
    }
  }

  private match({ query, skip }: { query: string; skip: number }): string | undefined {
    const found = [...new Set(this.history.toReversed())].filter((entry) =>
      entry.toLowerCase().includes(query.toLowerCase()),
    );
    return found[Math.min(skip, found.length - 1)];
  }

  /** As in a shell: Ctrl-R goes further back, Esc gives up, and any other key takes the match. */
  private pressInSearch(search: { query: string; skip: number }, data: string): void {
    const typed = decodeKittyPrintable(data) ?? data;
    if (matchesKey(data, "ctrl+r")) search.skip++;
    else if (matchesKey(data, "backspace")) this.search = { query: [...search.query].slice(0, -1).join(""), skip: 0 };
    else if (typed === disarm(typed) && typed !== "\t") this.search = { query: search.query + typed, skip: 0 };
    else {
      const found = !matchesKey(data, "escape") && !matchesKey(data, "ctrl+g") && this.match(search);
      if (found) this.editor.setText(found);
      this.search = null;
    }
  }
}

/** Pasted text with plain line breaks, and with nothing that a terminal would obey. */
function cleaned(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, "");
}
