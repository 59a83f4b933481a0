import { complete, type ModelRequest, type Script, type ScriptedReply, write } from "./model.js";

export const RIGHT = "grep -q right answer.txt";

export type Contender = (request: ModelRequest) => ScriptedReply;

/** Writes `answer.txt` and any other files, and then delivers for as long as it is asked. */
export const answers =
  (text: string, more: Record<string, string> = {}): Contender =>
  ({ step }) =>
    step === 0
      ? Object.entries({ "answer.txt": `${text}\n`, ...more }).map(([path, content]) => write(path, content))
      : complete(`Wrote ${text}.`);

/** A script by model, for every member that `others` does not name. */
export const byModel = (contenders: Record<string, Contender>, others: Script = {}): Script => ({
  "*": (request) => contenders[request.body.model]?.(request),
  ...others,
});

export const models = (...ids: string[]) => ids.map((id) => `local/${id}`);
