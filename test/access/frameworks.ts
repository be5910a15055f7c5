// One turn of calls in each framework, taken as an application would: ask, store, and later answer.
import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { generateText, simulateReadableStream, streamText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent } from "langchain";
import * as ai from "../../dist/runtime/integrations/ai.js";
import * as langchain from "../../dist/runtime/integrations/langchain.js";

export function modelCalling(calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const content = calls.map(([toolName, input], index) => ({
    type: "tool-call",
    toolCallId: `c${index}`,
    toolName,
    input: JSON.stringify(input),
  }));
  const finishReason = { unified: calls.length > 0 ? "tool-calls" : "stop" };
  const chunks = [...content, { type: "finish", finishReason, usage }];
  return new MockLanguageModelV3({
    doGenerate: async () => ({ content, finishReason, usage, warnings: [] }),
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
}

/**
 * Each way takes a run, options and calls as `[name, arguments]`. It gives `asked`, what the approver
 * is shown; `told`, the model's replies by call id; and `answer(run, options, decisions)`, where a
 * decision is `true`, a reason to refuse, or edited arguments.
 */
export const aiSdk = (generate) => async (run, options, calls) => {
  const messages = [{ role: "user", content: "Go." }];
  async function step(tools, turn) {
    const result = await generate({ model: modelCalling(turn), tools, messages });
    const added = await (result.responseMessages ?? (await result.response).messages);
    messages.push(...JSON.parse(JSON.stringify(added)));
    return result.content;
  }
  const told = () =>
    Object.fromEntries(
      messages
        .flatMap(({ role, content }) => (role === "tool" ? content : []))
        .filter(({ type }) => type === "tool-result")
        .map(({ toolCallId, output }) => [
          toolCallId,
          { failed: output.type !== "text", text: output.value ?? output.reason },
        ]),
    );
  const requests = (await step(ai.toTools(run, options), calls))
    .filter(({ type }) => type === "tool-approval-request")
    .map((request) => ({ ...request, prepared: ai.prepareCall(run, request.toolCall, options) }));
  async function reply(laterRun, laterOptions, content) {
    messages.push({ role: "tool", content });
    await step(ai.toTools(laterRun, laterOptions), []);
    return told();
  }
  const responseTo = ({ approvalId, prepared }, decision) => {
    const response = { type: "tool-approval-response", approvalId };
    if (typeof decision === "string") return { ...response, approved: false, reason: decision };
    if (!prepared.ok) return { ...response, approved: true };
    const approved = decision === true ? prepared : { ...prepared, arguments: decision };
    return ai.approvalResponse(approvalId, approved);
  };
  return {
    asked: requests.map(({ prepared, toolCall }) =>
      prepared.ok ? [prepared.tool, prepared.arguments] : [toolCall.toolName, toolCall.input],
    ),
    told: told(),
    requests,
    reply,
    answer(laterRun, laterOptions, decisions) {
      const content = requests.map((request, index) => responseTo(request, decisions[index]));
      return reply(laterRun, laterOptions, content);
    },
  };
};

export const callingMessage = (calls) =>
  new AIMessage({
    content: "",
    tool_calls: calls.map(([name, args], index) => ({ id: `c${index}`, name, args })),
  });

/** Nothing but the checkpointer is shared between the question and the answer. */
export const langGraph = (build) => async (run, options, calls) => {
  const checkpointer = new MemorySaver();
  const config = { configurable: { thread_id: "1" } };
  const message = callingMessage(calls);
  const toldIn = ({ messages }) =>
    Object.fromEntries(
      messages
        .filter(({ type }) => type === "tool")
        .map(({ tool_call_id, status, text }) => [
          tool_call_id,
          { failed: status === "error", text },
        ]),
    );
  const graph = build(run, options, checkpointer, message);
  const state = await graph.invoke({ messages: ["Go."] }, config);
  const interrupts = state["__interrupt__"] ?? [];
  const actions = interrupts[0]?.value.actionRequests ?? [];
  const resume = (laterRun, laterOptions, value) =>
    build(laterRun, laterOptions, checkpointer, message).invoke(
      new Command({ resume: value }),
      config,
    );
  const reply = async (...args) => toldIn(await resume(...args));
  return {
    asked: actions.map(({ name, args }) => [name, args]),
    told: toldIn(state),
    interrupts,
    resume,
    reply,
    answer(laterRun, laterOptions, answers) {
      const decisions = answers.map((answer, index) => {
        if (answer === true) return { type: "approve" };
        if (typeof answer === "string") return { type: "reject", message: answer };
        return { type: "edit", editedAction: { name: actions[index].name, args: answer } };
      });
      return reply(laterRun, laterOptions, { decisions });
    },
  };
};

export const graphWith = (nodeFor) => (run, options, checkpointer, message) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", () => ({ messages: [message] }))
    .addNode("tools", nodeFor(run, options))
    .addEdge("__start__", "model")
    .addEdge("model", "tools")
    .compile({ checkpointer });

export const agentWith = (partsFor) => (run, options, checkpointer, message) => {
  const model = fakeModel();
  const next = (history) => (history.length === 1 ? message : new AIMessage("Done."));
  model.respond(next).respond(next);
  return createAgent({ model, checkpointer, ...partsFor(run, options) });
};

export const toolNode = graphWith((run, options) => new ToolNode(langchain.toTools(run, options)));

export const AI_WAYS = [
  ["generateText", aiSdk(generateText)],
  ["streamText", aiSdk(streamText)],
];

export const GRAPH_WAYS = [
  ["ToolNode", langGraph(toolNode)],
  [
    "respond in a node",
    langGraph(
      graphWith((run, options) => async ({ messages }) => ({
        messages: await langchain.respond(run, messages.at(-1), options),
      })),
    ),
  ],
  [
    "createAgent",
    langGraph(agentWith((...args) => ({ middleware: [langchain.toMiddleware(...args)] }))),
  ],
];
