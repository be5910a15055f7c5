// The SDK gives a `ConverseStream`'s events, and builds no response from them.
import type { Json } from "../../../core/json.js";
import { invalidArguments, parseStreamedArguments } from "../../replies/streamed-arguments.js";

type ToolUseStart = {
  toolUseId: string | undefined;
  name: string | undefined;
  type?: "server_tool_use";
};
type ToolResultStart = { toolUseId: string | undefined; status?: "error" | "success" };
type ImageStart = { format: "png" | "jpeg" | "gif" | "webp" | undefined };
type Citation = { title?: string; source?: string };
type Usage = { inputTokens?: number; outputTokens?: number; totalTokens?: number };

type Start = { toolUse?: ToolUseStart; toolResult?: ToolResultStart; image?: ImageStart };

type Delta = {
  text?: string;
  toolUse?: { input?: string };
  toolResult?: { text?: string; json?: Json }[];
  reasoningContent?: { text?: string; signature?: string; redactedContent?: Uint8Array };
  citation?: Citation;
  image?: { source?: { bytes?: Uint8Array; s3Location?: { uri: string | undefined } } };
};

type StreamEvent = {
  messageStart?: object;
  contentBlockStart?: { contentBlockIndex?: number; start?: Start & { $unknown?: unknown } };
  contentBlockDelta?: { contentBlockIndex?: number; delta?: Delta & { $unknown?: unknown } };
  contentBlockStop?: { contentBlockIndex?: number };
  messageStop?: { stopReason?: string };
  metadata?: { usage?: Usage };
  $unknown?: unknown;
};

type ImageSource = { bytes: Uint8Array } | { s3Location: { uri: string | undefined } };

type Block = { toolUse: ToolUseStart & { input: Json } } | (OtherBlock & { toolUse?: never });

type OtherBlock =
  | { text: string }
  | { toolResult: ToolResultStart & { content: ({ text: string } | { json: Json })[] } }
  | { reasoningContent: { reasoningText: { text: string; signature?: string } } }
  | { reasoningContent: { redactedContent: Uint8Array } }
  | { citationsContent: { content: { text: string }[]; citations: Citation[] } }
  | { image: ImageStart & { source: ImageSource } };

type Assembled = {
  output: { message: { role: "assistant"; content: Block[] } };
  stopReason: string;
  usage?: Usage;
};

type Draft = { start: Start; deltas: Delta[]; isClosed: boolean };

export function assemble(events: readonly StreamEvent[]): Assembled | undefined {
  if (events.filter((event) => event.messageStart).length !== 1) return undefined;
  const drafts: Draft[] = [];
  const latest = new Map<number | undefined, Draft>();
  const begin = (index: number | undefined, start: Start = {}): Draft => {
    const draft = { start, deltas: [], isClosed: false };
    drafts.push(draft);
    latest.set(index, draft);
    return draft;
  };

  for (const {
    contentBlockStart: start,
    contentBlockDelta: more,
    contentBlockStop: stop,
  } of events) {
    if (start) begin(start.contentBlockIndex, start.start);
    if (more?.delta) {
      // Text and reasoning have no start event.
      (latest.get(more.contentBlockIndex) ?? begin(more.contentBlockIndex)).deltas.push(more.delta);
    }
    const stopped = stop && latest.get(stop.contentBlockIndex);
    if (stopped) stopped.isClosed = true;
  }

  const stop = events.findLast((event) => event.messageStop)?.messageStop;
  const hasFailed = events.some((event) =>
    Object.keys(event).some((key) => key.endsWith("Exception")),
  );
  const isIntact = !hasFailed && drafts.every(holdsNoBrokenCall);
  return {
    ...events.findLast((event) => event.metadata)?.metadata,
    ...stop,
    output: { message: { role: "assistant", content: drafts.flatMap(finishedBlock) } },
    stopReason: (isIntact && stop?.stopReason) || "unfinished",
  };
}

function holdsNoBrokenCall({ start, deltas, isClosed }: Draft): boolean {
  return start.toolUse
    ? isClosed && deltas.every((delta) => typeof delta.toolUse?.input === "string")
    : deltas.every((delta) => !delta.toolUse);
}

function finishedBlock({ start, deltas, isClosed }: Draft): Block[] {
  if (start.toolUse) {
    const json = deltas.map((delta) => delta.toolUse?.input).join("");
    const input = isClosed ? parseStreamedArguments(json) : invalidArguments(json);
    return [{ toolUse: { ...start.toolUse, input } }];
  }
  const text = deltas.map((delta) => delta.text).join("");
  const citations = deltas.flatMap((delta) => delta.citation ?? []);
  if (text !== "") {
    return [
      citations.length > 0 ? { citationsContent: { content: [{ text }], citations } } : { text },
    ];
  }
  // A history cannot hold the rest half made, such as reasoning with no signature.
  if (!isClosed) return [];
  if (start.toolResult) {
    const content = deltas
      .flatMap((delta) => delta.toolResult ?? [])
      .map(({ text = "", json }) => (json === undefined ? { text } : { json }));
    return [{ toolResult: { ...start.toolResult, content } }];
  }
  if (start.image) {
    const sources = deltas.flatMap((delta) => delta.image?.source ?? []);
    const s3Location = sources.find((source) => source.s3Location)?.s3Location;
    const bytes = joinBytes(sources.flatMap((source) => source.bytes ?? []));
    return [{ image: { ...start.image, source: s3Location ? { s3Location } : { bytes } } }];
  }
  return reasoningBlock(deltas.flatMap((delta) => delta.reasoningContent ?? []));
}

function reasoningBlock(pieces: NonNullable<Delta["reasoningContent"]>[]): Block[] {
  if (pieces.length === 0) return [];
  const redacted = pieces.flatMap((piece) => piece.redactedContent ?? []);
  if (redacted.length > 0) return [{ reasoningContent: { redactedContent: joinBytes(redacted) } }];
  const text = pieces.map((piece) => piece.text).join("");
  const signature = pieces.map((piece) => piece.signature).join("");
  return [{ reasoningContent: { reasoningText: { text, ...(signature && { signature }) } } }];
}

function joinBytes(pieces: Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    joined.set(piece, offset);
    offset += piece.length;
  }
  return joined;
}
