import { contentAsText, mediaOf, type Content } from "../../content.js";
import { ifList, reasonOtherThan, type Dialect } from "../../replies/dialect.js";
import { replyBlocks, replyText } from "../../replies/reply.js";
import { whyUnreadable } from "../../replies/streamed-arguments.js";
import { declinedLength } from "./fallback.js";
import { assemble } from "./stream.js";

type AnthropicResponse = {
  stop_reason?: string | null;
  content: readonly {
    type: string;
    id?: string;
    name?: string;
    input?: unknown;
    toolset_name?: string | null;
  }[];
};

const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"] as const;

type Source<MediaType> = { type: "base64"; media_type: MediaType; data: string };

type Block =
  | { type: "text"; text: string }
  | { type: "image"; source: Source<(typeof IMAGE_TYPES)[number]> }
  | { type: "document"; source: Source<"application/pdf"> };

type AnthropicMessage = {
  role: "user";
  content: {
    type: "tool_result";
    tool_use_id: string;
    content: string | Block[];
    is_error?: boolean;
    toolset_name?: string;
  }[];
};

/** Not `stop_sequence`: one of the user's sequences can end a call's arguments halfway. */
const NORMAL_ENDS = ["tool_use", "end_turn", "pause_turn"];

/** The SDK's fields of a `tool_use` block, then those that proxies add. */
const CALL_KEYS = [
  "type",
  "id",
  "name",
  "input",
  "caller",
  "toolset_name",
  "cache_control",
  "index",
  "signature",
  "provider_specific_fields",
];

export const dialect: Dialect<AnthropicResponse, AnthropicMessage> & { assemble: typeof assemble } =
  {
    calls: ({ content }) =>
      ifList(content)
        ?.slice(declinedLength(content))
        .filter(({ type }) => type === "tool_use")
        .map((block) => ({
          id: block.id,
          name: block.name ?? "",
          arguments: block.input,
          namespace: block.toolset_name ?? undefined,
          foreign: Boolean(block.toolset_name),
          unreadable: whyUnreadable(block, block.input, CALL_KEYS),
        })),
    assemble,
    normalEnds: NORMAL_ENDS,
    cutOff: ({ stop_reason }) => reasonOtherThan(NORMAL_ENDS, stop_reason),
    messages: (answers) => [
      {
        role: "user",
        content: answers.map(({ call, reply }) => ({
          type: "tool_result",
          tool_use_id: call.id ?? "",
          content:
            reply.content.length > 0 ? replyBlocks(reply).map(resultBlock) : replyText(reply),
          ...(reply.failed && { is_error: true }),
          ...(call.namespace && { toolset_name: call.namespace }),
        })),
      },
    ],
  };

function resultBlock(block: Content): Block {
  const { mimeType, data = "" } = mediaOf(block) ?? {};
  const image = IMAGE_TYPES.find((type) => type === mimeType);
  if (image) return { type: "image", source: { type: "base64", media_type: image, data } };
  return mimeType === "application/pdf"
    ? { type: "document", source: { type: "base64", media_type: mimeType, data } }
    : { type: "text", text: contentAsText(block) };
}
