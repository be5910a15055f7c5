// The events that Anthropic, Bedrock and Gemini stream, and how each is sent over HTTP.
import { crc32 } from "node:zlib";

export const claude = {
  message: (blocks, stop_reason = "tool_use") => [
    {
      type: "message_start",
      message: {
        id: "msg_1",
        type: "message",
        role: "assistant",
        model: "first",
        content: [],
        stop_reason: null,
        usage: { input_tokens: 9, output_tokens: 1 },
      },
    },
    ...blocks.flat(),
    {
      type: "message_delta",
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: 40 },
    },
    { type: "message_stop" },
  ],
  block: (index, content_block, deltas = [], stop = {}) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index, ...stop },
  ],
  thinking: (index) =>
    claude.block(index, { type: "thinking", thinking: "", signature: "" }, [
      { type: "thinking_delta", thinking: "Count " },
      { type: "thinking_delta", thinking: "them." },
      { type: "signature_delta", signature: "c2ln" },
    ]),
  /** One event for each character. */
  call: (index, id, json, stop = {}) =>
    claude.block(
      index,
      { type: "tool_use", id, name: "stock_v1", input: {} },
      ["", ...json.split("")].map((partial_json) => ({ type: "input_json_delta", partial_json })),
      stop,
    ),
  encode: (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
};

export const converse = {
  message: (blocks, stopReason = "tool_use") => [
    { messageStart: { role: "assistant" } },
    ...blocks.flat(),
    { messageStop: { stopReason } },
    { metadata: { usage: { inputTokens: 9, outputTokens: 40, totalTokens: 49 } } },
  ],
  block: (contentBlockIndex, start, deltas) => [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ],
  call: (index, toolUseId, json) =>
    converse.block(
      index,
      { toolUse: { toolUseId, name: "stock_v1" } },
      json.split("").map((input) => ({ toolUse: { input } })),
    ),
  /** A frame of `application/vnd.amazon.eventstream`. */
  encode(event) {
    const [[type, payload]] = Object.entries(event);
    const fields = {
      ":message-type": "event",
      ":event-type": type,
      ":content-type": "application/json",
    };
    const headers = Buffer.concat(
      Object.entries(fields).map(([name, value]) =>
        Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
      ),
    );
    const body = Buffer.from(JSON.stringify(payload));
    const prelude = withChecksum(uint32(16 + headers.length + body.length), uint32(headers.length));
    return withChecksum(prelude, headers, body);
  },
};

function uint32(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

const withChecksum = (...pieces) =>
  Buffer.concat([...pieces, uint32(crc32(Buffer.concat(pieces)))]);

export const google = {
  /** One chunk for each part. The last chunk has the reason, and no call. */
  message: (parts, finishReason = "STOP") => [
    ...parts
      .flat()
      .map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    {
      candidates: [{ content: { role: "model", parts: [{ text: "" }] }, finishReason }],
      usageMetadata: { totalTokenCount: 49 },
    },
  ],
  /** As Vertex AI sends a call with `streamFunctionCallArguments`. */
  spreadCall: (pieces) => [
    { functionCall: { name: "stock_v1", willContinue: true }, thoughtSignature: "c2ln" },
    ...pieces.map((piece) => ({ functionCall: { partialArgs: [piece], willContinue: true } })),
    { functionCall: {} },
  ],
  encode: (chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`,
};
