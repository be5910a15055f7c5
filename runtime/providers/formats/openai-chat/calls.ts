import { ToolpinError } from "../../../core/toolpin-error.js";
import { isBlank, misplacedArguments } from "../../replies/arguments.js";
import { ifList, reasonOtherThan, type Dialect, type FoundCall } from "../../replies/dialect.js";
import { replyText } from "../../replies/reply.js";
import { NORMAL_ENDS, toolCallsOf, type ToolCall } from "./response.js";
import { assemble } from "./stream.js";

type ChatResponse = {
  /** Set by `assembleResponse`. */
  streamed?: boolean;
  object?: string;
  choices: readonly {
    finish_reason?: string | null;
    message: {
      tool_calls?:
        | readonly {
            id?: string;
            type?: string;
            function?: { name: string; arguments?: unknown };
            custom?: { name: string; input: string };
          }[]
        | null;
    };
  }[];
};

type ChatMessage = { role: "tool"; tool_call_id: string; content: string };

/** OpenAI's keys, its SDK's, and what compatible servers add. */
const SHARED_KEYS = ["index", "name", "provider_specific_fields"];
const FUNCTION_KEYS = [...SHARED_KEYS, "arguments", "parsed_arguments", "description"];
const CALL_KEYS = [...SHARED_KEYS, "id", "type", "function", "extra_content"];

export const dialect: Dialect<ChatResponse, ChatMessage> & { assemble: typeof assemble } = {
  calls({ choices, streamed = false }) {
    // A stream's chunk has choices too, with no message.
    if (!ifList(choices)?.every(({ message }) => message)) return undefined;
    requireCallsInFirstChoice(choices);
    const mayBeCut = streamed || choices[0]?.finish_reason === null;
    return toolCallsOf(choices[0]?.message ?? {}).map((call) => ({
      ...foundCall(call, mayBeCut),
      mayBeResent: streamed,
    }));
  },
  normalEnds: NORMAL_ENDS,
  cutOff({ choices, object }) {
    const reason = choices[0]?.finish_reason;
    // Some servers send `null` in a whole response. The SDK's snapshot of a stream has its chunks'
    // `object`, and an assembled response has none.
    if (reason === null && object === "chat.completion") return undefined;
    return reasonOtherThan(NORMAL_ENDS, reason);
  },
  assemble,
  messages: (answers) =>
    answers.map(({ call, reply }) => ({
      role: "tool",
      tool_call_id: call.id ?? "",
      content: replyText(reply),
    })),
};

function foundCall(call: ToolCall, mayBeCut: boolean): FoundCall {
  const { function: called, custom } = call;
  const id = String(call.id ?? "") || undefined;
  if (!called) return { id, name: custom?.name ?? "", arguments: custom?.input, foreign: true };
  return {
    id,
    name: called.name ?? "",
    arguments: called.arguments,
    unreadable:
      misplacedArguments(called.arguments, called, FUNCTION_KEYS) ??
      misplacedArguments(called.arguments, call, CALL_KEYS),
    mayLackArguments: mayBeCut && isBlank(called.arguments),
  };
}

/**
 * Some gateways split one turn over several choices. Its calls are not run from there, since the
 * application appends the first choice's message, and the results would then answer nothing.
 */
function requireCallsInFirstChoice(choices: ChatResponse["choices"]): void {
  const index = choices.findIndex(({ message }) => toolCallsOf(message).length > 0);
  if (index <= 0 || choices[0]?.finish_reason !== "tool_calls") return;
  throw new ToolpinError(
    "invalid_options",
    `The response's first choice ends in "tool_calls", but the calls are in choice ${index}, so none was run. Join the choices' tool_calls in one message, append that message, and pass a response that has it as its only choice.`,
  );
}
