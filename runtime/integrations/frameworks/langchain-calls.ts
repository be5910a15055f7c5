// Reading calls out of LangChain's messages, which close cut-off JSON without saying so.
import { AIMessage, type AIMessageChunk } from "@langchain/core/messages";
import { isTruncated } from "../../core/json-text/truncation.js";
import { isJsonText, isRecord, sameJson } from "../../core/json.js";
import { alreadyParsed, type Bridge, type FrameworkCall } from "./bridge.js";
import { endOf } from "./langchain-reasons.js";

/** Stands for arguments that cannot be trusted, so that the toolbox refuses and counts the call. */
const CUT_OFF = "{";

const NO_MESSAGE =
  "The tool was invoked without the message that made this call, so the call cannot be shown to be whole and was not run. The application must answer the message with respond(run, message), or pass neverStreamed: true if it never streams the model's responses.";

const NO_END =
  "The response does not say that it ended, so this call cannot be shown to be whole and was not run. An application that never streams the model's responses can pass neverStreamed: true.";

type RawCall = { id: unknown; text: string };
export type ParsedCall = { name: string; args: unknown; id?: string };

/** Every call in a message, those that LangChain could not parse included. */
export function callsIn(bridge: Bridge, message: AIMessage): FrameworkCall[] {
  const isCut = isCutOff(message);
  const unparsed = (message.invalid_tool_calls ?? []).map(({ name = "", args, id }) => {
    if (isCut || args === undefined) return { name, id, arguments: CUT_OFF };
    const isDoubtful = args.trim() === "" && endOf(message) === undefined;
    const call = { name, id, arguments: args };
    return isDoubtful ? doubted(bridge, call, NO_END) : call;
  });
  return [...(message.tool_calls ?? []).map((call) => asSent(bridge, call, message)), ...unparsed];
}

/** A call as the model sent it in `message`, where that is known. */
export function asSent(
  bridge: Bridge,
  { name, args, id }: ParsedCall,
  message: AIMessage | undefined,
): FrameworkCall {
  const call = { name, id, arguments: alreadyParsed(args) };
  if (message === undefined) return doubted(bridge, call, NO_MESSAGE);
  if (isCutOff(message)) return { name, id, arguments: CUT_OFF };
  const raw = rawCalls(message).filter((each) => each.id === id);
  const written = raw.filter(({ text }) => text.trim() !== "");
  // Text that LangChain had to mend is refused. Otherwise `args` counts, which a person may have edited.
  const mended = written.find(({ text }) => !isJsonText(text));
  if (mended !== undefined) return { name, id, arguments: mended.text };
  if (written.length > 0 || endOf(message) !== undefined) return call;
  return raw.length > 0 || mayHideText(message) ? doubted(bridge, call, NO_END) : call;
}

/** A call that may have been cut off runs only if it had nothing to lose. */
function doubted(bridge: Bridge, call: FrameworkCall, doubt: string): FrameworkCall {
  if (bridge.isNeverStreamed || bridge.takesNoArguments(call.name)) return call;
  return { ...call, arguments: CUT_OFF, doubt };
}

/** The message that made a call, in a graph's state. */
export function callingMessage(state: unknown, id: string | undefined): AIMessage | undefined {
  return messagesIn(state)
    .filter((message) => AIMessage.isInstance(message))
    .findLast((message) => message.tool_calls?.some((call) => call.id === id));
}

/** The same, in a state that may be from before the call. Ids can repeat from turn to turn. */
export function messageAwaiting(state: unknown, { name, id }: ParsedCall): AIMessage | undefined {
  const last = messagesIn(state).findLast(
    (message) =>
      AIMessage.isInstance(message) || (isRecord(message) && message.tool_call_id === id),
  );
  if (!AIMessage.isInstance(last)) return undefined;
  return last.tool_calls?.some((made) => made.id === id && made.name === name) ? last : undefined;
}

function messagesIn(state: unknown): unknown[] {
  const messages = isRecord(state) ? state.messages : state;
  return Array.isArray(messages) ? messages : [];
}

/** Whether the message holds this very call, with its arguments unchanged. */
export function madeCall({ tool_calls = [] }: AIMessage, { name, args, id }: ParsedCall): boolean {
  return tool_calls.some(
    (made) => made.id === id && made.name === name && sameJson(made.args, args),
  );
}

/** The reason is missing if a stream broke off, and in some of LangGraph's stream modes. */
function isCutOff(message: AIMessage): boolean {
  const breaksOff = rawCalls(message).some(({ text }) => isTruncated(text.trimEnd()));
  return breaksOff || endOf(message) === "early";
}

/**
 * Whether a provider's package may have made the calls from text that it did not keep. A message that
 * an application wrote names no provider, and a `functionCall` block was never text.
 */
function mayHideText(message: AIMessage): boolean {
  const isFromProvider = message.response_metadata.model_provider !== undefined;
  return isFromProvider && !blocksOf(message).some(({ type }) => type === "functionCall");
}

/** Each call's text as it came: in a stream's chunks, OpenAI's own calls or the content's blocks. */
function rawCalls(message: AIMessage & Pick<AIMessageChunk, "tool_call_chunks">): RawCall[] {
  const { tool_call_chunks = [], additional_kwargs } = message;
  return [
    ...tool_call_chunks.map(({ id, args = "" }) => ({ id, text: args })),
    ...(additional_kwargs.tool_calls ?? []).map((call) => ({
      id: call.id,
      text: call.function?.arguments,
    })),
    ...blocksOf(message).map((block) => ({ id: block.id, text: textIn(block) })),
  ].flatMap(({ id, text }) => (typeof text === "string" ? { id, text } : []));
}

type Block = Exclude<AIMessage["content"], string>[number];

function blocksOf({ content }: AIMessage): Block[] {
  return typeof content === "string" ? [] : content;
}

function textIn({ type, input, args, index }: Block): unknown {
  if (type === "tool_use") return input;
  if (type === "tool_call_chunk") return args;
  // A stream of events leaves its index on a block that it never finished, and keeps no text.
  return type === "tool_call" && index !== undefined ? "" : undefined;
}
