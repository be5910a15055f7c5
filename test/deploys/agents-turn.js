// One request of an application that uses the OpenAI Agents SDK: it starts a run, or goes on with one.
import { prepareCall, toTools } from "../../dist/runtime/integrations/openai-agents.js";

const message = (text) => ({
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text }],
});

/** Answers with each of `turns`, a list of `[callId, name, arguments]`, and then with "Done.". */
function scripted({ Usage }, turns, requests) {
  return {
    async getResponse({ input, tools }) {
      requests.push({ input, tools: tools.map(({ name }) => name) });
      const calls = turns.shift()?.map(([callId, name, args]) => {
        return {
          type: "function_call",
          callId,
          name,
          arguments: JSON.stringify(args),
          status: "completed",
        };
      });
      return { usage: new Usage(), output: calls ?? [message("Done.")] };
    },
  };
}

/**
 * `decide` answers every request for approval: before the state is saved if the run pauses, and with
 * `decideFirst` after it is loaded. With `nested`, the tools belong to an agent that is itself a tool.
 */
export default async function turn({ toolbox, input }) {
  const { saved, turns = [], decide, decideFirst, nested, to, strict } = input;
  const sdk = await import(/* @vite-ignore */ input.sdk ?? "@openai/agents");
  sdk.setTracingDisabled(true);
  const { run, messages, ...report } = saved
    ? await toolbox.migrate(saved.checkpoint, { messages: JSON.parse(saved.state), to })
    : { run: await toolbox.start({ format: "openai-responses", strict }) };

  const requests = [];
  const tools = toTools(run, { approve: input.approve ?? { pay: true } });
  let agent = new sdk.Agent({ name: "teller", model: scripted(sdk, [...turns], requests), tools });
  if (nested) {
    const model = scripted(sdk, saved ? [] : [[["outer", "teller", { input: "Pay." }]]], []);
    agent = new sdk.Agent({ name: "desk", model, tools: [agent.asTool({ toolName: "teller" })] });
  }
  const answer = (state, how) => {
    for (const item of state.getInterruptions()) {
      if (how === "approve") state.approve(item);
      if (how === "always") state.approve(item, { alwaysApprove: true });
      if (how === "reject") state.reject(item, { message: "Not today." });
      if (how === "never") state.reject(item, { alwaysReject: true, message: "Never." });
    }
    return state;
  };

  const start = saved && (await sdk.RunState.fromString(agent, JSON.stringify(messages)));
  const runner = new sdk.Runner({ tracingDisabled: true });
  const result = await runner.run(agent, start ? answer(start, decideFirst) : "Pay Ann.");
  const asked = result.interruptions.map((item) => prepareCall(run, item).arguments);
  const state = answer(result.state, decide).toString();
  const finalOutput = asked.length === 0 ? result.finalOutput : undefined;
  return {
    ...report,
    asked,
    finalOutput,
    requests,
    saved: { checkpoint: run.checkpoint(), state },
  };
}
