import { contentAsText, mediaOf, type Content } from "../../content.js";
import { isBlank, misplacedArguments } from "../../replies/arguments.js";
import { ifList, type Dialect, type FoundCall } from "../../replies/dialect.js";
import { replyBlocks, replyText } from "../../replies/reply.js";
import { assemble } from "./stream.js";

type OutputItem = {
  type: string;
  status?: string | null;
  name?: string;
  arguments?: unknown;
  call_id?: string | null;
  namespace?: string | null;
  caller?: { type: string; caller_id?: string } | null;
};

type ResponsesResponse = {
  /** Set by `assembleResponse`. */
  streamed?: boolean;
  status?: string;
  incomplete_details?: { reason?: string } | null;
  output: readonly OutputItem[];
};

type OutputPart =
  | { type: "input_text"; text: string }
  | { type: "input_image"; image_url: string }
  | { type: "input_file"; filename: string; file_data: string };

type ResponsesMessage = {
  type: "function_call_output";
  call_id: string;
  output: string | OutputPart[];
  caller?: { type: "program"; caller_id: string };
};

/** OpenAI's keys, its SDK's, and LiteLLM's. */
const CALL_KEYS = [
  "type",
  "id",
  "call_id",
  "name",
  "namespace",
  "arguments",
  "status",
  "caller",
  "created_by",
  "parsed_arguments",
  "provider_specific_fields",
];

const isCall = (item: OutputItem): boolean => item.type === "function_call";

export const dialect: Dialect<ResponsesResponse, ResponsesMessage> & { assemble: typeof assemble } =
  {
    calls: ({ output, streamed = false }, namespace) =>
      ifList(output)
        ?.filter(isCall)
        .map((item) => foundCall(item, streamed, namespace)),
    cutOff: ({ status, incomplete_details, output }) =>
      incomplete_details?.reason ??
      [status, ...output.filter(isCall).map((item) => item.status)].find(
        (state): state is string => typeof state === "string" && state !== "completed",
      ),
    assemble,
    messages: (answers) =>
      answers.map(({ call, reply }) => ({
        type: "function_call_output",
        call_id: call.id ?? "",
        output: reply.content.length > 0 ? replyBlocks(reply).map(outputPart) : replyText(reply),
        ...(call.callerId && { caller: { type: "program", caller_id: call.callerId } }),
      })),
  };

function foundCall(item: OutputItem, streamed: boolean, namespace: string | undefined): FoundCall {
  return {
    id: item.call_id ?? undefined,
    name: item.name ?? "",
    arguments: item.arguments,
    namespace: item.namespace ?? undefined,
    foreign: !isInNamespace(item, namespace),
    callerId: item.caller?.caller_id,
    unreadable: misplacedArguments(item.arguments, item, CALL_KEYS),
    mayLackArguments: streamed && isBlank(item.arguments),
  };
}

/** A top-level function that tool search has loaded is called with its own name as the namespace. */
function isInNamespace(item: OutputItem, namespace: string | undefined): boolean {
  return namespace ? item.namespace === namespace : !item.namespace || item.namespace === item.name;
}

function outputPart(block: Content): OutputPart {
  const { mimeType = "", data } = mediaOf(block) ?? {};
  const url = `data:${mimeType};base64,${data}`;
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return { type: "input_image", image_url: url };
  return mimeType === "application/pdf"
    ? { type: "input_file", filename: "result.pdf", file_data: url }
    : { type: "input_text", text: contentAsText(block) };
}
