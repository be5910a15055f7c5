import { ifList, reasonOtherThan, type Dialect } from "../../replies/dialect.js";
import { replyText } from "../../replies/reply.js";

type ChatResponse = {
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

/** OpenAI's words, then those of compatible servers, then those that proxies pass on from Claude. */
const NORMAL_ENDS = [
  "stop",
  "tool_calls",
  "function_call",
  "eos_token",
  "eos",
  "end_turn",
  "tool_use",
];

export const dialect: Dialect<ChatResponse, ChatMessage> = {
  calls: ({ choices }) =>
    // A stream's chunk has choices too, with no message.
    ifList(choices)?.every(({ message }) => message)
      ? (choices[0]?.message.tool_calls ?? []).map(({ id, function: called, custom }) =>
          called
            ? { id, name: called.name, arguments: called.arguments }
            : { id, name: custom?.name ?? "", arguments: custom?.input, foreign: true },
        )
      : undefined,
  normalEnds: NORMAL_ENDS,
  cutOff: ({ choices }) => reasonOtherThan(NORMAL_ENDS, choices[0]?.finish_reason),
  messages: (answers) =>
    answers.map(({ call, reply }) => ({
      role: "tool",
      tool_call_id: call.id ?? "",
      content: replyText(reply),
    })),
};
