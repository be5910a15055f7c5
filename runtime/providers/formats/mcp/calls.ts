import { isJsonObject, type JsonObject } from "../../../core/json.js";
import type { Content } from "../../content.js";
import { strayArgumentsKey, type Dialect } from "../../replies/dialect.js";
import { replyBlocks, type Reply } from "../../replies/reply.js";

/** The `params` of a `tools/call` request. */
type McpCall = { name: string; arguments?: unknown };

type McpResult = { content: Content[]; structuredContent?: JsonObject; isError?: boolean };

export const dialect: Dialect<McpCall, McpResult> = {
  calls(params) {
    const { name, arguments: args } = params;
    // Another provider's block has a name too.
    const isOther = args === undefined && strayArgumentsKey(params) !== undefined;
    return name === undefined || isOther ? undefined : [{ name, arguments: args ?? {} }];
  },
  cutOff: () => undefined,
  messages: (answers) => answers.map(({ reply }) => mcpResult(reply)),
};

/** A failure has no `structuredContent`: the v1 client would check it against the output schema. */
export function mcpResult(reply: Reply): McpResult {
  const content = replyBlocks(reply);
  if (reply.failed) return { content, isError: true };
  const value = reply.value ?? reply.repeated;
  return isJsonObject(value) ? { content, structuredContent: value } : { content };
}
