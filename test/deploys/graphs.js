// The two ways to build a graph once, and one request to such a graph as a process's script.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Command, StateGraph } from "@langchain/langgraph";
import { toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import {
  toMiddleware,
  toNodes,
  ToolpinAnnotation,
} from "../../dist/runtime/integrations/langgraph.js";
import { withSaver } from "./file-saver.js";

/** Makes the calls that the user's message lists as JSON. `shown` has each request's tools and calls. */
export class ObedientModel extends BaseChatModel {
  shown = [];
  isDown = false;
  #tools = [];
  _llmType() {
    return "obedient";
  }
  bindTools(tools) {
    this.#tools = tools;
    return this;
  }
  async _generate(messages) {
    if (this.isDown) throw new Error("The model is down.");
    this.shown.push({
      tools: Object.fromEntries(
        this.#tools.map(({ name, schema }) => [name, Object.keys(schema.properties)]),
      ),
      calls: messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ args }) => args)),
    });
    const last = messages.at(-1);
    const calls = last.type === "human" ? JSON.parse(last.text) : [];
    const tool_calls = calls.map(([name, args], n) => ({
      id: `c${messages.length}_${n}`,
      name,
      args,
    }));
    return { generations: [{ text: "", message: new AIMessage({ content: "", tool_calls }) }] };
  }
}

export const GRAPHS = {
  createAgent: (toolbox, options, model, checkpointer) =>
    createAgent({ model, checkpointer, middleware: [toMiddleware(toolbox, options)] }),
  StateGraph(toolbox, options, model, checkpointer) {
    const { modelNode, toolNode } = toNodes(toolbox, options);
    return new StateGraph(ToolpinAnnotation)
      .addNode(
        "model",
        modelNode((tools, { messages }) => model.bindTools(tools).invoke(messages)),
      )
      .addNode("tools", toolNode)
      .addEdge("__start__", "model")
      .addConditionalEdges("model", toolsCondition)
      .addEdge("tools", "model")
      .compile({ checkpointer });
  },
};

export const asking = (...calls) => ({
  messages: [{ role: "user", content: JSON.stringify(calls) }],
});
export const yes = () => new Command({ resume: { decisions: [{ type: "approve" }] } });

export const summary = (state) => ({
  asked: state["__interrupt__"]?.[0].value.actionRequests?.map(({ args }) => args),
  told: state.messages.filter(({ type }) => type === "tool").map(({ status }) => status),
  pins: state.toolpin?.checkpoint.pins,
  runId: state.toolpin?.checkpoint.run_id,
});

/** For each request and each kind of graph: a thread makes `calls` or, with none, is given a yes. */
export default function serve({ toolbox, input: { file, requests } }) {
  return withSaver(file, async (saver) => {
    const output = {};
    for (const [kind, build] of Object.entries(GRAPHS)) {
      const model = new ObedientModel({});
      const graph = build(toolbox, { approve: { pay: true } }, model, saver);
      for (const { thread, calls } of requests) {
        const config = { configurable: { thread_id: `${kind} ${thread}` } };
        const state = await graph.invoke(calls ? asking(...calls) : yes(), config);
        (output[thread] ??= []).push({ ...summary(state), shown: model.shown.at(-1) });
      }
    }
    return output;
  });
}
