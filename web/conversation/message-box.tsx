import { useMutation } from "@tanstack/react-query";
import { ArrowUp, FileText, Paperclip, X } from "lucide-react";
import {
  type ClipboardEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import type { Upload } from "../../src/server/wire";
import { randomId } from "../api/repeats";
import { Button } from "../ui/actions";
import { plain } from "../ui/format";
import { type Attachment, readFiles } from "./attachments";
import { useStored } from "./use-stored";

export interface Message {
  text: string;
  attach: Upload[];
}

interface Draft {
  text: string;
  id: string;
  /** The question that was open when the person began to write. */
  meantFor?: string;
}

interface Props {
  /** What its draft is kept under. */
  name: string;
  placeholder: string;
  /** Names that `@` at the start completes to. */
  members?: string[];
  /** The id of the question that a message would answer. */
  answers?: string;
  /** Whatever else `send` puts in the request, so that a changed request is not taken for a repeat. */
  settings(): unknown;
  /** `key` stays the same when a request that got no answer is sent again. */
  send(message: Message, key: string): Promise<unknown>;
  onEscape?(): void;
  /** Controls, beside the button that attaches and the one that sends. */
  children: ReactNode;
}

function Attached({ file, remove }: { file: Attachment; remove(): void }): ReactNode {
  const name = plain(file.name);
  return (
    <li className="card flex h-10 max-w-56 items-center gap-1.5 bg-panel pl-1.5">
      {file.mediaType ? (
        <img src={`data:${file.mediaType};base64,${file.data}`} alt="" className="size-7 rounded object-cover" />
      ) : (
        <FileText className="text-dim" />
      )}
      <span className="truncate">{name}</span>
      <Button look="quiet" aria-label={`Remove ${name}`} onClick={remove}>
        <X />
      </Button>
    </li>
  );
}

/** Takes files that are dropped anywhere on the page, which the browser would otherwise leave to show them. */
function useDrop(take: (files: File[]) => void): boolean {
  const [isDragging, setDragging] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop") take([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const leaving = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, (event) => onDrag(event), leaving);
    return () => leaving.abort();
  }, []);
  return isDragging;
}

/** Where a person writes. It holds the draft itself, so that typing draws nothing else again. */
export function MessageBox({
  name,
  placeholder,
  members = [],
  answers,
  settings,
  send,
  onEscape,
  children,
}: Props): ReactNode {
  const [{ text, id, meantFor }, setDraft] = useStored<Draft>(`draft ${name}`, { text: "", id: "" });
  const [files, setFiles] = useStored<Attachment[]>(`attachments ${name}`, []);
  const [faults, setFaults] = useState<string[]>([]);
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const isSending = useRef(false);
  const reading = useRef(0);
  const setText = (typed: string): void =>
    setDraft({ text: typed, id: randomId(), meantFor: text ? meantFor : answers });
  const isAnswer = answers !== undefined && !members.some((member) => text.startsWith(`@${member} `));

  const sending = useMutation({
    async mutationFn() {
      const key = [id, ...files.map((file) => file.id.slice(0, 10)), encodeURIComponent(JSON.stringify(settings()))];
      await send({ text: text.trimEnd(), attach: files.map(({ name, data }) => ({ name, data })) }, key.join(" "));
      // What was typed while the request was on its way is the start of the next message.
      setDraft((now) => ({ text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text, id: randomId() }));
      setFiles((now) => now.filter((file) => !files.includes(file)));
    },
    onError: ({ message }) => setFaults([message]),
    onSettled() {
      isSending.current = false;
    },
  });

  function submit(): void {
    box.current?.focus();
    if (isSending.current) return;
    if (reading.current > 0) setFaults(["A file is still being read. Send again in a moment."]);
    else if (!text.trim()) setFaults(files.length > 0 ? ["Say what to do with the attachment."] : []);
    else if (isAnswer && meantFor !== answers) {
      setDraft({ text, id, meantFor: answers });
      setFaults(["The lead has asked a question since you began this. Send it again if it is your answer."]);
    } else {
      isSending.current = true;
      setFaults([]);
      sending.mutate();
    }
  }

  async function attach(given: File[]): Promise<void> {
    reading.current++;
    const { added, faults } = await readFiles(given, files);
    reading.current--;
    setFiles((now) => [...now, ...added]);
    setFaults(faults);
    box.current?.focus();
  }
  const isDragging = useDrop(attach);

  const typedName = /^@(.*)$/.exec(text)?.[1]?.toLowerCase();
  const offers = members.filter((member) => typedName !== undefined && member.toLowerCase().startsWith(typedName));
  function address(member: string): void {
    setText(`@${member} `);
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Safari ends a composition before the Enter that confirms it, and marks that key only by its code.
    if (event.nativeEvent.isComposing || event.keyCode === 229 || event.shiftKey) return;
    if (offers[0] && (event.key === "Tab" || event.key === "Enter")) address(offers[0]);
    else if (event.key === "Enter") submit();
    else if (event.key === "Escape") onEscape?.();
    else return;
    event.preventDefault();
  }

  function onPaste(event: ClipboardEvent): void {
    const { files: pasted, types } = event.clipboardData;
    // An office program puts a picture of copied text beside the text itself.
    if (pasted.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach([...pasted]);
  }

  return (
    <div
      className={`card flex flex-col gap-1.5 p-1.5 has-[textarea:focus]:border-busy ${isDragging ? "border-busy border-dashed bg-hover" : ""}`}
    >
      {faults.length > 0 && (
        <p role="alert" className="whitespace-pre-wrap px-1.5 text-bad">
          {plain(faults.join("\n"))}
        </p>
      )}
      {files.length > 0 && (
        <ul aria-label="Attachments" className="flex max-h-24 flex-wrap gap-1.5 overflow-auto">
          {files.map((file) => (
            <Attached key={file.id} file={file} remove={() => setFiles(files.filter((each) => each !== file))} />
          ))}
        </ul>
      )}
      {offers.length > 0 && (
        <div className="flex flex-wrap gap-1.5">
          {offers.slice(0, 8).map((member) => (
            <Button key={member} onClick={() => address(member)}>
              @{member}
            </Button>
          ))}
        </div>
      )}
      <textarea
        ref={box}
        aria-label="Message"
        // biome-ignore lint/a11y/noAutofocus: writing is what the view is for. On a phone the keyboard would hide it.
        autoFocus={matchMedia("(pointer: fine)").matches}
        placeholder={isDragging ? "Drop images or text files to attach them" : placeholder}
        enterKeyHint="send"
        className="field-sizing-content max-h-[30dvh] min-h-11 w-full resize-none px-1.5 py-1 outline-none placeholder:text-dim"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      <div className="flex items-center gap-1">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            attach([...(target.files ?? [])]);
            // The same file can then be picked again.
            target.value = "";
          }}
        />
        <Button
          look="quiet"
          aria-label="Attach"
          title="Attach images or text files"
          onClick={() => picker.current?.click()}
        >
          <Paperclip />
        </Button>
        <div className="flex min-w-0 flex-1 items-center gap-1">{children}</div>
        <Button
          look="primary"
          title="Enter sends. Shift-Enter starts a new line."
          disabled={sending.isPending}
          onClick={submit}
        >
          <ArrowUp /> <span className="max-sm:sr-only">{isAnswer ? "Send answer" : "Send"}</span>
        </Button>
      </div>
    </div>
  );
}
