import { contentAsText, mediaOf, type Content } from "../../content.js";
import { ifList, type Dialect, type FoundCall } from "../../replies/dialect.js";
import { replyBlocks, replyText } from "../../replies/reply.js";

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

const isCall = (item: OutputItem): boolean => item.type === "function_call";

export const dialect: Dialect<ResponsesResponse, ResponsesMessage> = {
  calls: ({ output }) => ifList(output)?.filter(isCall).map(foundCall),
  cutOff: ({ status, incomplete_details, output }) =>
    incomplete_details?.reason ??
    [status, ...output.filter(isCall).map((item) => item.status)].find(
      (state): state is string => typeof state === "string" && state !== "completed",
    ),
  messages: (answers) =>
    answers.map(({ call, reply }) => ({
      type: "function_call_output",
      call_id: call.id ?? "",
      output: reply.content.length > 0 ? replyBlocks(reply).map(outputPart) : replyText(reply),
      ...(call.callerId && { caller: { type: "program", caller_id: call.callerId } }),
    })),
};

function foundCall(item: OutputItem): FoundCall {
  return {
    id: item.call_id ?? undefined,
    name: item.name ?? "",
    arguments: item.arguments,
    namespace: item.namespace ?? undefined,
    foreign: Boolean(item.namespace),
    callerId: item.caller?.caller_id,
  };
}

function outputPart(block: Content): OutputPart {
  const { mimeType = "", data } = mediaOf(block) ?? {};
  const url = `data:${mimeType};base64,${data}`;
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return { type: "input_image", image_url: url };
  return mimeType === "application/pdf"
    ? { type: "input_file", filename: "result.pdf", file_data: url }
    : { type: "input_text", text: contentAsText(block) };
}
