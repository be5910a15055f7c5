import { isJsonObject, type JsonObject } from "../../../core/json.js";
import { contentAsText, mediaOf, type Content } from "../../content.js";
import { reasonOtherThan, type Dialect } from "../../replies/dialect.js";
import { replyBlocks, type Reply } from "../../replies/reply.js";
import { whyUnreadable } from "../../replies/streamed-arguments.js";
import { assemble } from "./stream.js";

type ToolUse = { toolUseId?: string; name?: string; input?: unknown; type?: string };

type BedrockResponse = {
  stopReason?: string;
  output?: { message?: { content?: readonly { toolUse?: ToolUse }[] } };
};

const IMAGE_FORMATS = ["png", "jpeg", "gif", "webp"] as const;

type Block =
  | { text: string }
  | { json: JsonObject }
  | { image: { format: (typeof IMAGE_FORMATS)[number]; source: { bytes: Uint8Array } } };

type BedrockMessage = {
  role: "user";
  content: { toolResult: { toolUseId: string; content: Block[]; status?: "error" } }[];
};

const NORMAL_ENDS = ["tool_use", "end_turn"];

const CALL_KEYS = ["toolUseId", "name", "input", "type"];

export const dialect: Dialect<BedrockResponse, BedrockMessage> & { assemble: typeof assemble } = {
  calls: ({ output }) =>
    output?.message?.content
      ?.flatMap((block) => block.toolUse ?? [])
      .filter(({ type }) => type !== "server_tool_use")
      .map((call) => ({
        id: call.toolUseId,
        name: call.name ?? "",
        arguments: call.input,
        // Converse always sends `input`, and its SDK drops any field that was put beside it.
        unreadable:
          call.input === undefined
            ? "The call has no input."
            : whyUnreadable(call, call.input, CALL_KEYS),
      })),
  assemble,
  normalEnds: NORMAL_ENDS,
  cutOff: ({ stopReason }) => reasonOtherThan(NORMAL_ENDS, stopReason),
  messages: (answers) => [
    {
      role: "user",
      content: answers.map(({ call, reply }) => ({
        toolResult: {
          toolUseId: call.id ?? "",
          content: resultBlocks(reply),
          ...(reply.failed && { status: "error" }),
        },
      })),
    },
  ],
};

/** A `json` block must hold an object. */
function resultBlocks(reply: Reply): Block[] {
  const blocks = replyBlocks(reply).map(resultBlock);
  return !reply.failed && isJsonObject(reply.value)
    ? blocks.with(0, { json: reply.value })
    : blocks;
}

function resultBlock(block: Content): Block {
  const { mimeType, data = "" } = mediaOf(block) ?? {};
  const format = IMAGE_FORMATS.find((known) => `image/${known}` === mimeType);
  if (format === undefined) return { text: contentAsText(block) };
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return { image: { format, source: { bytes } } };
}
