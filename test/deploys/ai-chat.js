// One request of an AI SDK chat, whose checkpoint and messages are stored as JSON between requests.
import {
  convertToModelMessages,
  readUIMessageStream,
  simulateReadableStream,
  streamText,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { approvalResponse, prepareCall, toTools } from "../../dist/runtime/integrations/ai.js";

function modelCalling(input) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const calls = input
    ? [{ type: "tool-call", toolCallId: "c0", toolName: "pay", input: JSON.stringify(input) }]
    : [];
  const chunks = [
    ...calls,
    { type: "finish", finishReason: { unified: input ? "tool-calls" : "stop" }, usage },
  ];
  return new MockLanguageModelV3({
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
}

/** How each shape of message begins, reaches the model, takes in a response, and holds a yes. */
const SHAPES = {
  model: {
    first: { role: "user", content: "Pay." },
    forModel: (messages) => messages,
    extend: async (messages, result) => [...messages, ...(await result.response).messages],
    approve: (messages, response) => messages.push({ role: "tool", content: [response] }),
  },
  ui: {
    first: { id: "m0", role: "user", parts: [{ type: "text", text: "Pay." }] },
    forModel: (messages, tools) => convertToModelMessages(messages, { tools }),
    async extend([first, message], result) {
      const stream = result.toUIMessageStream();
      let last = message;
      for await (last of readUIMessageStream({ message, stream }));
      return [first, last];
    },
    approve(messages, { approvalId: id, approved, reason }) {
      const part = messages[1].parts.find(({ approval }) => approval?.id === id);
      Object.assign(part, { state: "approval-responded", approval: { id, approved, reason } });
    },
  },
};

/** With `pay`, the model makes that call, and the yes is stored but not yet acted on. */
async function request(toolbox, { shape, isBound, pay, checkpoint, messages: stored }) {
  const { first, forModel, extend, approve } = SHAPES[shape];
  const { run, messages } = checkpoint
    ? await toolbox.migrate(checkpoint, { messages: stored })
    : { run: await toolbox.start({ format: "anthropic" }), messages: [first] };
  const tools = toTools(run, { approve: { pay: true } });
  const model = modelCalling(pay);
  const result = streamText({ model, tools, messages: await forModel(messages, tools) });
  const extended = await extend(messages, result);
  for (const { type, approvalId, toolCall } of await result.content) {
    if (type !== "tool-approval-request") continue;
    const plain = { type: "tool-approval-response", approvalId, approved: true };
    approve(extended, isBound ? approvalResponse(approvalId, prepareCall(run, toolCall)) : plain);
  }
  const parts = model.doStreamCalls[0].prompt.flatMap(({ content }) => content);
  const shown = {
    calls: parts.filter(({ type }) => type === "tool-call").map(({ input }) => input),
    results: parts.filter(({ type }) => type === "tool-result").map(({ output }) => output.type),
  };
  return { shape, isBound, checkpoint: run.checkpoint(), messages: extended, shown };
}

export default async function serve({ toolbox, input }) {
  const output = [];
  for (const chat of input) output.push(await request(toolbox, chat));
  return output;
}
