// Reading calls out of LangChain's messages, which close cut-off JSON without saying so.
import { AIMessage, type AIMessageChunk } from "@langchain/core/messages";
import { isRecord } from "../../json.js";
import type { ToolCall } from "../../toolbox/types.js";
import { alreadyParsed } from "./bridge.js";

/** Where the providers' packages put the reason that a response ended. */
const REASON_KEYS = [
  "normalized_finish_reason",
  "finish_reason",
  "finishReason",
  "stop_reason",
  "stopReason",
  "done_reason",
  "status",
];

// Not a list of the whole ones, which would refuse every call of a provider with a word of its own.
const ENDED_EARLY =
  /length|max_?(output_)?tokens|context_window|incomplete|in_progress|filter|safety|recitation|blocklist|prohibited|spii|guardrail|refusal|malformed|unexpected|error|failed|cancel/i;

/** Stands for arguments that cannot be trusted, so that the toolbox refuses and counts the call. */
const CUT_OFF = "{";

type ParsedCall = { name: string; args: unknown; id?: string };

/** Every call in a message, those that LangChain could not parse included. */
export function callsIn(message: AIMessage): ToolCall[] {
  const isCutOff = endedEarly(message);
  const unparsed = (message.invalid_tool_calls ?? []).map(({ name = "", args, id }) => ({
    name,
    id,
    arguments: isCutOff ? CUT_OFF : (args ?? CUT_OFF),
  }));
  return [...(message.tool_calls ?? []).map((call) => asSent(call, message)), ...unparsed];
}

/** A call as the model sent it in `message`, where that is known. */
export function asSent({ name, args, id }: ParsedCall, message: AIMessage | undefined): ToolCall {
  const isCutOff = message !== undefined && (endedEarly(message) || wasClosed(message, id));
  return { name, id, arguments: isCutOff ? CUT_OFF : alreadyParsed(args) };
}

/** The message that made a call, from the `state` that a graph's tool node gives to its tools. */
export function messageOf(config: object, id: string | undefined): AIMessage | undefined {
  const state = "state" in config ? config.state : undefined;
  const messages: unknown = isRecord(state) ? state.messages : state;
  if (!Array.isArray(messages)) return undefined;
  return messages
    .filter((message) => AIMessage.isInstance(message))
    .findLast((message) => message.tool_calls?.some((call) => call.id === id));
}

function endedEarly({ response_metadata, additional_kwargs }: AIMessage): boolean {
  // Bedrock's streams keep the reason one level down.
  const places = [
    response_metadata,
    additional_kwargs,
    Reflect.get(response_metadata, "messageStop"),
  ];
  return places
    .filter(isRecord)
    .flatMap((place) => REASON_KEYS.map((key) => place[key]))
    .some((reason) => typeof reason === "string" && ENDED_EARLY.test(reason));
}

/** A stream that broke off gives no reason, but its chunks still hold the text as it came. */
function wasClosed(message: AIMessage, id: string | undefined): boolean {
  const { tool_call_chunks = [] }: AIMessage & Pick<AIMessageChunk, "tool_call_chunks"> = message;
  const text = tool_call_chunks
    .flatMap((chunk) => (chunk.id === id ? (chunk.args ?? "") : []))
    .join("");
  try {
    JSON.parse(text.trim() || "{}");
    return false;
  } catch {
    return true;
  }
}
