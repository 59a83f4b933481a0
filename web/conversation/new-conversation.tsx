import { type ReactNode, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import { JobFields, settingsOf } from "../jobs/new-job";
import { useProjects } from "../jobs/project-fields";
import { valuesOf } from "../ui/fields";
import { DraftContext, useFormDraft } from "../ui/form-draft";
import { Page } from "../ui/page";
import { type Message, MessageBox } from "./message-box";
import { PlanSwitch } from "./plan-switch";
import { useStored } from "./use-stored";

export function NewConversation(): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [planFirst, setPlanFirst] = useStored("plan new", false);
  const hasChoice = useProjects().length > 1;
  const draft = useFormDraft("new conversation");
  const settings = (): object => ({ ...(form.current && settingsOf(valuesOf(form.current))), planFirst });

  async function start({ text, attach }: Message, key: string): Promise<void> {
    if (!form.current?.reportValidity()) throw new Error("Nothing was sent. Complete the settings below first.");
    const { id } = await api("POST /conversations", { body: { goal: text, attach, ...settings() } }, key);
    setPlanFirst(false);
    draft.discard();
    navigate(`/jobs/${id}`);
  }

  return (
    <Page title="New conversation" trail={[["/jobs", "Jobs"]]} width="max-w-4xl">
      <form ref={form} className="flex flex-col gap-3" onSubmit={(event) => event.preventDefault()}>
        <DraftContext value={draft}>
          <JobFields
            goal={(hint) => (
              <div className="mb-3 flex flex-col gap-1">
                <MessageBox name="new" placeholder="Ask a question, or say what to do" settings={settings} send={start}>
                  <PlanSwitch isOn={planFirst} set={setPlanFirst} />
                </MessageBox>
                <p className="text-dim text-xs">
                  {hint} The settings below are optional{hasChoice && ", except the project"}.
                </p>
              </div>
            )}
          />
        </DraftContext>
      </form>
    </Page>
  );
}
