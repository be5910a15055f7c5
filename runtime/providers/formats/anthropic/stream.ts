// The SDK's `finalMessage()` will not do: it reads `{"ids":["a","b` as `{ ids: ["a"] }`.
import { isRecord, sameJson } from "../../../core/json.js";
import { invalidArguments, parseStreamedArguments } from "../../replies/streamed-arguments.js";
import { withoutDeclined } from "./fallback.js";

type Block = {
  type: string;
  id?: string;
  input?: unknown;
  text?: string;
  thinking?: string;
  citations?: unknown;
};

type Message = { content: Block[]; stop_reason: string | null; model?: string; usage?: object };

type StreamEvent = {
  type: string;
  index?: number;
  message?: Message;
  content_block?: Block & { to?: { model: string } };
  delta?: object;
  usage?: object;
  /** On the stop of a block that is no part of the content. */
  incomplete?: boolean;
};

/** The SDK's own type of message, beta or not, which only its events can name. */
export type MessageOf<Event> = Event extends { type: "message_start"; message: infer Started }
  ? Started
  : never;

type Draft = { block: Block; json: string; citations: unknown[]; state: "open" | "whole" | "gone" };

export function assemble(events: readonly StreamEvent[]): Message | undefined {
  const [start, ...restarts] = events.filter(({ type }) => type === "message_start");
  if (!Array.isArray(start?.message?.content) || restarts.length > 0) return undefined;

  let message = start.message;
  // The first event can hold whole blocks. The SDK's stream helper also adds the later ones to it.
  const firstIndex = events.find(({ type }) => type === "content_block_start")?.index;
  const given = message.content.slice(0, firstIndex);
  const drafts: Draft[] = [];
  const open = new Map<number | undefined, Draft>();
  let isIntact = true;

  for (const { type, index, content_block, delta, incomplete, ...rest } of events) {
    const draft = open.get(index);
    if (type === "content_block_start" && content_block) {
      const started: Draft = {
        block: { ...content_block },
        json: "",
        citations: [],
        state: "open",
      };
      drafts.push(started);
      open.set(index, started);
      if (content_block.to) message = { ...message, model: content_block.to.model };
    } else if (type === "content_block_delta") {
      if (!draft || !isRecord(delta) || !addDelta(draft, delta)) isIntact = false;
    } else if (type === "content_block_stop" && draft) {
      draft.state = incomplete ? "gone" : "whole";
      open.delete(index);
    } else if (type === "message_delta") {
      const usage = { ...message.usage, ...withoutNulls(rest.usage) };
      message = { ...message, ...withoutNulls(rest), ...withoutNulls(delta), usage };
    } else if (type === "error") {
      isIntact = false;
    }
  }

  const isFinished =
    isIntact &&
    events.some(({ type }) => type === "message_stop") &&
    drafts.every(({ state }) => state !== "open");
  return {
    ...message,
    content: withoutDeclined([...given, ...drafts.flatMap(finishedBlock)]),
    stop_reason: isFinished ? (message.stop_reason ?? null) : null,
  };
}

/** False if the delta may hold a part of a call that cannot be read. */
function addDelta(draft: Draft, { type, ...fields }: Record<string, unknown>): boolean {
  const { block } = draft;
  const { partial_json, text, thinking, citation } = fields;
  if (typeof partial_json === "string") draft.json += partial_json;
  else if (block.type === "tool_use") return false;
  else if (typeof text === "string") block.text = (block.text ?? "") + text;
  else if (typeof thinking === "string") block.thinking = (block.thinking ?? "") + thinking;
  else if (type === "citations_delta") draft.citations.push(citation);
  // These two carry their fields' final values.
  else if (type === "signature_delta" || type === "compaction_delta") {
    draft.block = { ...block, ...fields };
  }
  return true;
}

function finishedBlock({ block, json, citations, state }: Draft): Block[] {
  if (state === "gone" || (block.type === "text" && !block.text)) return [];
  if (state === "open") {
    // A history cannot hold the rest half made, such as thinking with no signature.
    if (block.type === "tool_use") return [{ ...block, input: invalidArguments(json) }];
    if (block.type !== "text") return [];
  }
  if (citations.length > 0) return [{ ...block, citations }];
  if (json.trim() === "") return [block];
  const input = parseStreamedArguments(json);
  const agrees = [{}, input].some((value) => sameJson(block.input ?? {}, value));
  return [
    { ...block, input: agrees ? input : invalidArguments(JSON.stringify(block.input) + json) },
  ];
}

/** In a `message_delta`, null means that a field has not changed. */
function withoutNulls(fields: object = {}): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}
