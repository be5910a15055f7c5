// LangChain's messages. Their fields are on a live instance, under `kwargs` after `toJSON`, or under
// `data` in a stored message.
import { isRecord } from "../../../core/json.js";
import type { Answer } from "../../replies/dialect.js";
import {
  callIn,
  resultIn,
  textOf,
  type Fields,
  type MessageReader,
  type Place,
} from "../messages.js";
import { dispatchResultIn } from "../result-forms.js";
import { messageIn } from "../speech.js";

const CALL_TYPES = /^(tool_call|tool_call_chunk|invalid_tool_call)$/;

export const langChainReader: MessageReader = {
  call(item, at) {
    const isCall = CALL_TYPES.test(textOf(item.type) ?? "") || at.at(-2) === "tool_calls";
    if (!isCall || !("args" in item)) return undefined;
    const call = callIn(item, at, { argumentsKey: "args" });
    return call && { ...call, isInFramework: true };
  },
  result(item, at) {
    const isMessage = item.type === "tool" || "artifact" in item || wrapperOf(at) !== undefined;
    if (!isMessage || typeof item.tool_call_id !== "string" || !("content" in item))
      return undefined;
    const result = resultIn(item, at, item.tool_call_id, "content");
    const artifact = dispatchResultIn(item.artifact, [...at, "artifact"]);
    return {
      ...result,
      isFlaggedError: result.isFlaggedError || artifact?.isFlaggedError === true,
      copies: artifact?.body && [artifact.body],
      stamp: artifact?.stamp,
    };
  },
  message(item, at) {
    const { type, id, lc } = item;
    const key = lc === undefined ? "data" : "kwargs";
    const name = lc !== undefined && Array.isArray(id) ? textOf(id.at(-1)) : textOf(type);
    const speaker = /^(human|ai|system)(message(chunk)?)?$/.exec(name?.toLowerCase() ?? "")?.[1];
    if (speaker === undefined) return undefined;
    const fields = item[key];
    if (!isRecord(fields)) return "content" in item ? messageIn(item, at, speaker) : undefined;
    const message = messageIn(fields, [...at, key], speaker);
    return message && { ...message, at };
  },
  // A message holds each call in `tool_calls`, and again wherever its provider's package put it.
  repeatsCalls(item, at) {
    const hasOwnCalls =
      Array.isArray(item.tool_calls) &&
      item.tool_calls.some((call) => isRecord(call) && "args" in call);
    if (!hasOwnCalls && !(isRecord(item.additional_kwargs) && "content" in item)) return undefined;
    const wrapper = wrapperOf(at);
    return {
      mainKey: "tool_calls",
      messageAt: wrapper === undefined ? at : at.slice(0, -1),
      writeFailures: (answers) => answers.map((answer) => failureMessage(answer, wrapper)),
    };
  },
  isOpaque: ({ type }) => textOf(type)?.startsWith("server_tool_call") ?? false,
  startsTurn: ({ type }) => type === "human",
};

function wrapperOf(at: Place): "kwargs" | "data" | undefined {
  const key = at.at(-1);
  return key === "kwargs" || key === "data" ? key : undefined;
}

/** Among live messages it is a plain object, which LangChain takes wherever it takes a message. */
function failureMessage({ call, reply }: Answer, wrapper: string | undefined): Fields {
  const fields = {
    content: reply.text,
    tool_call_id: call.id ?? "",
    name: call.name,
    status: "error",
  };
  if (wrapper === "data") return { type: "tool", data: fields };
  if (wrapper === undefined) return { role: "tool", type: "tool", ...fields };
  const id = ["langchain_core", "messages", "ToolMessage"];
  return { lc: 1, type: "constructor", id, kwargs: fields };
}
