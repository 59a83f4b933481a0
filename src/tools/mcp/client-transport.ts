import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { StartedProcess } from "../../workspace/process.js";

const STDERR_CHARS = 1000;

/** MCP over the pipes of a process that Muster started, and can therefore end after a crash. */
export class PipeTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to standard error: often the only word on why it stopped. */
  stderr = "";

  private readonly buffer = new ReadBuffer();
  private closed = false;

  constructor(private readonly server: StartedProcess) {}

  async start(): Promise<void> {
    const { child } = this.server;
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_CHARS);
    });
    child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    child.once("close", () => this.finish());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.closed) throw new Error("The server has stopped.");
    this.server.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.server.child.stdin.end();
    await this.server.end();
    for (const pipe of this.server.child.stdio) pipe?.destroy();
    this.finish();
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      // The answer is lost, and its call would otherwise wait for it.
      this.stderr = "It sent a message too large to read.";
      this.close().catch(() => {});
      return;
    }
    while (true) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        // Servers log to standard output by mistake. Such a line is skipped.
        this.onerror?.(error as Error);
      }
    }
  }

  private finish(): void {
    if (this.closed) return;
    this.closed = true;
    this.onclose?.();
  }
}
