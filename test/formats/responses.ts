// Each provider's response, as it is sent over HTTP.
export type Sent = { id?: string; name: string; args?: unknown };

const asText = (args) => (typeof args === "string" ? args : JSON.stringify(args));

export const responses = {
  "openai-chat": (
    calls: Sent[],
    stop: string | null = calls.length > 0 ? "tool_calls" : "stop",
  ) => ({
    choices: [
      {
        finish_reason: stop,
        message: {
          role: "assistant",
          content: "Noted.",
          ...(calls.length > 0 && {
            tool_calls: calls.map(({ id, name, args }) => ({
              id,
              type: "function",
              function: { name, arguments: asText(args) },
            })),
          }),
        },
      },
    ],
  }),
  "openai-responses": (calls: Sent[], status = "completed") => ({
    object: "response",
    status,
    output: [
      { type: "message", role: "assistant", content: [{ type: "output_text", text: "Noted." }] },
      ...calls.map(({ id, name, args }) => ({
        type: "function_call",
        id: `item_${id}`,
        call_id: id,
        name,
        arguments: asText(args),
      })),
    ],
  }),
  anthropic: (calls: Sent[], stop: string | null = calls.length > 0 ? "tool_use" : "end_turn") => ({
    role: "assistant",
    stop_reason: stop,
    content: [
      { type: "text", text: "Noted." },
      ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
    ],
  }),
  gemini: (calls: Sent[], finishReason = "STOP") => ({
    candidates: [
      {
        finishReason,
        content: {
          role: "model",
          parts: [
            { text: "Noted." },
            ...calls.map((functionCall) => ({ functionCall, thoughtSignature: "c2lnbmVk" })),
          ],
        },
      },
    ],
  }),
  "gemini-interactions": (
    calls: Sent[],
    status = calls.length > 0 ? "requires_action" : "completed",
  ) => ({
    id: "v1_scripted",
    status,
    steps: [
      { type: "thought", signature: "c2lnbmVk", summary: [{ type: "text", text: "Count them." }] },
      { type: "model_output", content: [{ type: "text", text: "Noted." }] },
      ...calls.map(({ id, name, args }) => ({ type: "function_call", id, name, arguments: args })),
    ],
  }),
  bedrock: (calls: Sent[], stopReason = calls.length > 0 ? "tool_use" : "end_turn") => ({
    stopReason,
    output: {
      message: {
        role: "assistant",
        content: [
          { text: "Noted." },
          ...calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } })),
        ],
      },
    },
  }),
};

export const PROVIDERS = Object.keys(responses) as (keyof typeof responses)[];
