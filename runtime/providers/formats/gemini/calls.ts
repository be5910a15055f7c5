import type { Json } from "../../../core/json.js";
import { mediaOf, type Content } from "../../content.js";
import { reasonOtherThan, type Answer, type Dialect } from "../../replies/dialect.js";
import { replyText } from "../../replies/reply.js";
import { whyUnreadable } from "../../replies/streamed-arguments.js";
import { assemble, isGeminiResponse } from "./stream.js";

type FunctionCall = {
  id?: string;
  name?: string;
  args?: unknown;
  partialArgs?: readonly unknown[];
  willContinue?: boolean;
};

type GeminiResponse = {
  candidates?: readonly {
    finishReason?: string;
    content?: { parts?: readonly { functionCall?: FunctionCall }[] };
  }[];
};

type FunctionResponse = {
  id?: string;
  name: string;
  response: { output: Json } | { error: Json };
  parts?: { inlineData: { mimeType: string; data: string } }[];
};

type GeminiMessage = { role: "user"; parts: { functionResponse: FunctionResponse }[] };

const NORMAL_ENDS = ["STOP"];

const CALL_KEYS = ["id", "name", "args", "partialArgs", "willContinue"];

export const dialect: Dialect<GeminiResponse, GeminiMessage> & { assemble: typeof assemble } = {
  calls: (response) =>
    isGeminiResponse(response)
      ? functionCalls(response).map((call) => ({
          id: call.id,
          name: call.name ?? "",
          arguments: call.args ?? {},
          unreadable: whyUnreadable(call, call.args, CALL_KEYS),
        }))
      : undefined,
  assemble,
  normalEnds: NORMAL_ENDS,
  cutOff: (response) =>
    functionCalls(response).some((call) => call.willContinue || call.partialArgs?.length)
      ? "unfinished"
      : reasonOtherThan(NORMAL_ENDS, response.candidates?.[0]?.finishReason),
  messages: (answers) => [
    { role: "user", parts: answers.map((answer) => ({ functionResponse: respondTo(answer) })) },
  ],
};

function functionCalls({ candidates }: GeminiResponse): FunctionCall[] {
  return (candidates?.[0]?.content?.parts ?? []).flatMap((part) => part.functionCall ?? []);
}

function respondTo({ call, reply }: Answer): FunctionResponse {
  const parts = reply.content.flatMap(inlinePart);
  const content = reply.content.filter((block) => inlinePart(block).length === 0);
  // Gemini reads a `$ref` key as a reference to one of `parts`; inside a string it is safe.
  const asText = content.length + reply.warnings.length > 0 || reply.text.includes('"$ref":');
  const value =
    asText || reply.value === undefined ? replyText({ ...reply, content }) : reply.value;
  return {
    ...(call.id && { id: call.id }),
    name: call.name,
    response: reply.failed ? { error: value } : { output: value },
    ...(parts.length > 0 && { parts }),
  };
}

function inlinePart(block: Content): NonNullable<FunctionResponse["parts"]> {
  const media = mediaOf(block);
  const taken = media && /^(image\/(png|jpeg|webp)|application\/pdf)$/.test(media.mimeType);
  return taken ? [{ inlineData: media }] : [];
}
