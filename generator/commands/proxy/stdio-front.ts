import type { Readable, Writable } from "node:stream";
import type { JSONRPCMessage, RequestId, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { INVALID_REQUEST } from "../../../runtime/integrations/mcp/index.js";
import { asLine, MAX_MESSAGE_MIB, readMessages } from "./lines.js";
import { cancelledBy, errorResponse, isId, isRequest, LISTEN, type Log } from "./messages.js";

/** How long the requests of a client that has closed its end may still be answered. */
const DRAIN_MS = 3000;

/** The client at the other end of the proxy's own stdin and stdout. */
export class StdioFront implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];
  readonly #unanswered = new Set<RequestId | undefined>();

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private readonly log: Log,
    private readonly onLeft: () => void,
  ) {}

  async start(): Promise<void> {
    readMessages(this.input, {
      message: (message) => {
        if (!isRequest(message)) this.#unanswered.delete(cancelledBy(message));
        else if (message.method !== LISTEN) this.#unanswered.add(message.id);
        this.onmessage?.(message);
      },
      other: (_line, parsed) => {
        this.log("Skipped a line from the client that is not a JSON-RPC message.");
        if (isRecord(parsed) && "method" in parsed && isId(parsed.id))
          void this.send(
            errorResponse(parsed.id, INVALID_REQUEST, "This is not a valid JSON-RPC request."),
          );
      },
      tooLong: () =>
        this.log(`Skipped a message of more than ${MAX_MESSAGE_MIB} MiB from the client.`),
    });
    this.input.on("error", this.onLeft).on("end", () => {
      if (this.#unanswered.size === 0) this.onLeft();
      else setTimeout(this.onLeft, DRAIN_MS);
    });
    this.output.on("error", this.onLeft);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.output.write(asLine(message));
    if (!("method" in message)) this.#unanswered.delete(message.id);
    if (this.input.readableEnded && this.#unanswered.size === 0) this.onLeft();
  }

  async close(): Promise<void> {
    this.input.pause();
    this.onclose?.();
  }
}
