import { Box, type Key, render, Static, Text, useInput } from "ink";
import type { ReactElement } from "react";

type OnKey = (input: string, key: Key) => void;

export interface Screen {
  /** Replaces the live rows. `history` goes above them for good. Both are already painted. */
  draw(rows: string[], history: string[]): void;
  close(): Promise<void>;
}

function Keys({ onKey }: { onKey: OnKey }): null {
  useInput(onKey);
  return null;
}

function View({ rows, history, onKey }: { rows: string[]; history: string[]; onKey?: OnKey }): ReactElement {
  return (
    <>
      <Static items={history}>{(line, index) => <Text key={index}>{line}</Text>}</Static>
      <Box flexDirection="column">
        {[...rows.entries()].map(([position, row]) => (
          <Text key={position} wrap="truncate">
            {row || " "}
          </Text>
        ))}
      </Box>
      {onKey && <Keys onKey={onKey} />}
    </>
  );
}

/** Without `onKey` it leaves standard input alone. */
export function openScreen(onKey?: OnKey): Screen {
  let history: string[] = [];
  const ink = render(<View rows={[]} history={history} onKey={onKey} />, { exitOnCtrlC: false });
  const exited = ink.waitUntilExit();
  return {
    draw(rows, more) {
      if (more.length > 0) history = [...history, ...more];
      ink.rerender(<View rows={rows} history={history} onKey={onKey} />);
    },
    async close() {
      ink.unmount();
      await exited;
    },
  };
}
