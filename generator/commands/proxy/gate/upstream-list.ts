// Reads the upstream's whole tool list, with requests of the gate's own.
import { randomUUID } from "node:crypto";
import { within } from "../../../../runtime/core/time.js";
import {
  INTERNAL_ERROR,
  type Fields,
  type Id,
} from "../../../../runtime/integrations/mcp/index.js";
import { CANCELLED, type Answer, type Message } from "./messages.js";

const MAX_PAGES = 1000;
const MAX_TOOLS = 100_000;

/** `firstPage` has the list's other fields, such as its cache hints. */
export type UpstreamList = { tools: unknown[]; firstPage: Fields };
export type ListFailure = Extract<Answer, { error: unknown }>;

export class OwnRequests {
  /** Random, since the client may be another proxy. */
  readonly #prefix = `toolpin-${randomUUID()}-`;
  readonly #waiting = new Map<Id, (answer: Answer) => void>();
  #sent = 0;

  constructor(private readonly timeoutMs: number) {}

  newId(purpose: "list" | "listen"): string {
    return `${this.#prefix}${purpose}-${(this.#sent += 1)}`;
  }

  owns(id: unknown, purpose = ""): boolean {
    return typeof id === "string" && id.startsWith(this.#prefix + purpose);
  }

  settle(id: Id, { result = {}, error }: Pick<Message, "result" | "error">): void {
    this.#waiting.get(id)?.(error ? { error } : { result });
  }

  close(): void {
    for (const id of this.#waiting.keys()) this.settle(id, failure("The connection was closed."));
  }

  async readList(
    send: (message: Message) => void,
    _meta: unknown,
  ): Promise<UpstreamList | ListFailure> {
    let tools: unknown[] = [];
    let firstPage: Fields | undefined;
    const cursors = new Set<unknown>();
    for (let cursor: unknown; !cursors.has(cursor) && cursors.size < MAX_PAGES;) {
      cursors.add(cursor);
      const params = { ...(cursor !== undefined && { cursor }), ...(_meta ? { _meta } : {}) };
      const answer = await this.#request(send, params);
      if ("error" in answer) return answer;
      const { tools: page, nextCursor, ...rest } = answer.result;
      if (!Array.isArray(page)) return failure("The upstream server's list has no tools array.");
      firstPage ??= rest;
      tools = tools.concat(page);
      if (tools.length > MAX_TOOLS) break;
      cursor = nextCursor ?? undefined;
      if (cursor === undefined) return { tools, firstPage };
    }
    return failure(
      `The upstream server's list repeats a cursor, or goes on past ${MAX_PAGES} pages or ${MAX_TOOLS} tools.`,
    );
  }

  async #request(send: (message: Message) => void, params: Fields): Promise<Answer> {
    const id = this.newId("list");
    const answer = new Promise<Answer>((resolve) => this.#waiting.set(id, resolve));
    try {
      send({ jsonrpc: "2.0", id, method: "tools/list", params });
      return await within(this.timeoutMs, answer, () => {
        send({ jsonrpc: "2.0", method: CANCELLED, params: { requestId: id } });
        return failure(
          `The upstream server did not list its tools within ${this.timeoutMs / 1000} s.`,
        );
      });
    } finally {
      this.#waiting.delete(id);
    }
  }
}

function failure(message: string): ListFailure {
  return { error: { code: INTERNAL_ERROR, message } };
}
