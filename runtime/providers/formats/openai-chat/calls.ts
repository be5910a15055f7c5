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
  cutOff: ({ choices }) =>
    reasonOtherThan(["tool_calls", "stop", "function_call"], choices[0]?.finish_reason),
  messages: (answers) =>
    answers.map(({ call, reply }) => ({
      role: "tool",
      tool_call_id: call.id ?? "",
      content: replyText(reply),
    })),
};
