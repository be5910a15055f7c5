// Reading calls out of LangChain's messages, which close cut-off JSON without saying so.
import { AIMessage, type AIMessageChunk } from "@langchain/core/messages";
import { isTruncated } from "../../core/json-text/truncation.js";
import { isJsonText, isRecord } from "../../core/json.js";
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

// These are the reasons for a cut-off. Listing the normal ones would refuse unknown providers.
const ENDED_EARLY =
  /length|max_?(output_)?tokens|context_window|incomplete|in_progress|filter|safety|recitation|blocklist|prohibited|spii|guardrail|refusal|malformed|unexpected|error|failed|cancel/i;

/** Stands for arguments that cannot be trusted, so that the toolbox refuses and counts the call. */
const CUT_OFF = "{";

type RawCall = { id: unknown; text: string };
type ParsedCall = { name: string; args: unknown; id?: string };

/** Every call in a message, those that LangChain could not parse included. */
export function callsIn(message: AIMessage): ToolCall[] {
  const isCut = isCutOff(message);
  const unparsed = (message.invalid_tool_calls ?? []).map(({ name = "", args, id }) => ({
    name,
    id,
    arguments: isCut ? CUT_OFF : (args ?? CUT_OFF),
  }));
  return [...(message.tool_calls ?? []).map((call) => asSent(call, message)), ...unparsed];
}

/** A call as the model sent it in `message`, where that is known. */
export function asSent({ name, args, id }: ParsedCall, message: AIMessage | undefined): ToolCall {
  if (message === undefined) return { name, id, arguments: alreadyParsed(args) };
  if (isCutOff(message)) return { name, id, arguments: CUT_OFF };
  // Text that LangChain had to mend is refused. Otherwise `args` counts, which a person may have edited.
  const mended = rawCalls(message).find((raw) => raw.id === id && !isJsonText(raw.text));
  return { name, id, arguments: mended?.text ?? alreadyParsed(args) };
}

/** The message that made a call, from the `state` that a graph's tool node gives to its tools. */
export function callingMessage(config: object, id: string | undefined): AIMessage | undefined {
  const state = "state" in config ? config.state : undefined;
  const messages: unknown = isRecord(state) ? state.messages : state;
  if (!Array.isArray(messages)) return undefined;
  return messages
    .filter((message) => AIMessage.isInstance(message))
    .findLast((message) => message.tool_calls?.some((call) => call.id === id));
}

/** The reason is missing if a stream broke off, and in some of LangGraph's stream modes. */
function isCutOff(message: AIMessage): boolean {
  const breaksOff = rawCalls(message).some(({ text }) => isTruncated(text.trimEnd()));
  return breaksOff || endedEarly(message) || lacksStatus(message);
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

/** OpenAI's Responses leave no raw text, but a status comes with the last event of their stream. */
function lacksStatus({ response_metadata, additional_kwargs }: AIMessage): boolean {
  const isResponses = "__openai_function_call_ids__" in additional_kwargs;
  const { model_provider, status } = response_metadata;
  return isResponses && model_provider === "openai" && status === undefined;
}

/** Each call's text as it came: in a stream's chunks, OpenAI's own calls or Anthropic's blocks. */
function rawCalls(message: AIMessage & Pick<AIMessageChunk, "tool_call_chunks">): RawCall[] {
  const { tool_call_chunks = [], additional_kwargs, content } = message;
  const blocks = typeof content === "string" ? [] : content;
  return [
    ...tool_call_chunks.map(({ id, args }) => ({ id, text: args })),
    ...(additional_kwargs.tool_calls ?? []).map((call) => ({
      id: call.id,
      text: call.function?.arguments,
    })),
    ...blocks.map(({ type, id, input }) => ({ id, text: type === "tool_use" && input })),
  ].flatMap(({ id, text }) => (typeof text === "string" && text.trim() !== "" ? { id, text } : []));
}
