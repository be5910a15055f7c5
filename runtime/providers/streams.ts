import type { Format } from "../core/catalog.js";
import { isRecord } from "../core/json.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { MessageOf } from "./formats/anthropic/stream.js";
import { PROVIDERS, type ModelResponse, type Modules } from "./formats/index.js";

type Streamed<F extends Format> = Modules[F]["dialect"] extends {
  assemble: (events: readonly (infer Event)[]) => infer Response;
}
  ? { event: Event; response: NonNullable<Response> }
  : never;

/** The stream of a format's SDK, not yet read, or all the events that were read from it. */
export type ModelStream<F extends Format> =
  AsyncIterable<Streamed<F>["event"]> | readonly Streamed<F>["event"][];

/** What a stream adds up to. It holds the model's message, and `respond` takes it. */
export type AssembledResponse<F extends Format, Event = never> = [MessageOf<Event>] extends [never]
  ? Streamed<F>["response"]
  : MessageOf<Event>;

type AnyStream = AsyncIterable<unknown> | readonly unknown[];

export function isStream(value: unknown): value is AnyStream {
  return Array.isArray(value) || (isRecord(value) && Symbol.asyncIterator in value);
}

/**
 * Builds the response that a stream's events add up to. If the stream has no proper end, the
 * response is marked as unfinished, and `respond` runs none of its calls.
 *
 * @example
 * const stream = await anthropic.messages.create({ ...request, tools: run.tools, stream: true });
 * const response = await assembleResponse("anthropic", stream);
 * messages.push({ role: "assistant", content: response.content }, ...(await run.respond(response)));
 */
export function assembleResponse<F extends Format, Event extends Streamed<F>["event"]>(
  format: F,
  stream: AsyncIterable<Event> | readonly Event[],
): Promise<AssembledResponse<F, Event>>;
export function assembleResponse(format: Format, stream: AnyStream): Promise<unknown> {
  return readStream(format, stream);
}

/** What the stream throws is passed on, before any call has run. */
export async function readStream<F extends Format>(
  format: F,
  stream: AnyStream,
): Promise<ModelResponse<F>> {
  const events: unknown[] = [];
  // Once a stream helper of OpenAI's or Anthropic's has ended, its iterator waits for ever.
  const hasEnded = isRecord(stream) && stream.ended === true;
  if (isStream(stream) && !hasEnded) for await (const event of stream) events.push(event);
  const response =
    events.length > 0 && events.every(isRecord)
      ? PROVIDERS[format].dialect.assemble?.(events)
      : undefined;
  if (response !== undefined) return response;
  throw new ToolpinError(
    "invalid_options",
    `This holds no events of a stream in the format "${format}". Pass the SDK's whole response, or its stream. A stream can be read only once: if you have read it, pass an array of all its events.`,
  );
}
