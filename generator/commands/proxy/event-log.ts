// What a session's requests were sent, for a client that lost a stream and asks with Last-Event-ID.
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/client";
import type { EventStore } from "@modelcontextprotocol/server";

const MAX_EVENTS = 100;
const MAX_ANSWERED = 16;

type Event = { number: number; message: JSONRPCMessage };

/** An event's id is its number, a slash and its stream. */
export class EventLog implements EventStore {
  readonly #streams = new Map<string, Event[]>();
  /** Oldest first. */
  readonly #answered: string[] = [];
  readonly #cancelled = new Set<RequestId | undefined>();
  #count = 0;

  async storeEvent(stream: string, message: JSONRPCMessage): Promise<string> {
    const number = (this.#count += 1);
    const id = `${number}/${stream}`;
    // The SDK opens a request's stream with an empty message, if the client's revision allows it.
    if (Object.keys(message).length === 0) {
      this.#streams.set(stream, []);
      return id;
    }
    const isAnswer = !("method" in message);
    if (isAnswer && this.#cancelled.delete(message.id)) this.#streams.delete(stream);
    const events = this.#streams.get(stream);
    // An event with no id is never asked for again.
    if (events === undefined) return "";
    if (events.push({ number, message }) > MAX_EVENTS) events.shift();
    if (isAnswer) this.#answered.push(stream);
    for (const old of this.#answered.splice(0, this.#answered.length - MAX_ANSWERED))
      this.#streams.delete(old);
    return id;
  }

  async replayEventsAfter(
    lastId: string,
    { send }: { send: (id: string, message: JSONRPCMessage) => Promise<void> },
  ): Promise<string> {
    const { stream, number: last } = parseId(lastId);
    for (const { number, message } of this.#streams.get(stream) ?? [])
      if (number > last) await send(`${number}/${stream}`, message);
    return stream;
  }

  /** Whether the stream has more for a client that got as far as this event. */
  continuesAfter(lastId: string): boolean {
    const { stream, number } = parseId(lastId);
    const events = this.#streams.get(stream);
    if (events === undefined) return false;
    return !this.#answered.includes(stream) || events.some((event) => event.number > number);
  }

  /** The request's answer will end its stream, and not be kept. */
  cancel(request: RequestId): void {
    this.#cancelled.add(request);
  }
}

function parseId(id: string): { number: number; stream: string } {
  return { number: parseInt(id), stream: id.slice(id.indexOf("/") + 1) };
}
