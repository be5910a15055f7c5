import { describe, expect, test } from "vitest";
import { name, outcomes, scriptedOpenAI, watchedRun } from "./openai-wire.js";
import { PROVIDERS, responses } from "./responses.js";

const server = scriptedOpenAI();
const args = { sku: "A1" };
const text = JSON.stringify(args);
const served = { ran: [args], answers: ["ok"] };

describe("Chat", () => {
  const whole = { id: "a", type: "function", function: { name, arguments: text } };
  const choice = (tool_calls, finish_reason = "tool_calls") => ({
    finish_reason,
    message: { role: "assistant", content: null, tool_calls },
  });

  async function answer(...choices) {
    const { run, ran } = await watchedRun("openai-chat");
    const client = server.replying([{ choices }]);
    const response = await client.chat.completions.create({ model: "scripted", messages: [] });
    return { ran, answers: await run.respond(response).then(outcomes, (error) => error) };
  }

  test.each(["stop", "STOP", "eos_token", "eos", "function_call", "end_turn", "tool_use"])(
    "%s is a normal end",
    async (reason) => expect(await answer(choice([whole], reason))).toEqual(served),
  );

  test.each(["length", "stop_sequence", "abort", "repetition", "error", ""])(
    "%j is not",
    async (reason) => {
      expect(await answer(choice([whole], reason))).toEqual({
        ran: [],
        answers: ["arguments_truncated"],
      });
    },
  );

  test.each([
    ["TGI", [{ id: 0, function: { name, description: null, arguments: args } }]],
    ["llama.cpp", [{ id: "", type: "function", function: { name, arguments: args } }]],
    ["no list", whole],
    [
      "keys of a server's own",
      [{ ...whole, trace: 1, function: { ...whole.function, parameters: null } }],
    ],
  ])("a whole call is served: %s", async (_, calls) => {
    expect(await answer(choice(calls))).toEqual(served);
  });

  test.each(["", null, undefined, "{}"])("arguments of %j are none", async (sent) => {
    const call = { ...whole, index: 0, function: { name, description: null, arguments: sent } };
    expect(await answer(choice([call]))).toEqual({ ran: [{}], answers: ["ok"] });
  });

  test.each([
    { function: { name, description: null, parameters: args } },
    { function: { name, arguments: "{}", parameters: args } },
    { function: { name, arguments: null, args } },
    { function: { name, arguments: "", input: text } },
    { function: { name, ...args } },
    { function: { name }, arguments: text },
    { function: { name, arguments: "{}" }, arguments: text },
    { function: { name, arguments: "" }, parameters: args },
  ])("misplaced arguments are refused: %j", async (call) => {
    expect(await answer(choice([{ id: "a", ...call }, whole]))).toEqual({
      ran: [args],
      answers: ["invalid_json", "ok"],
    });
  });

  test("calls that were split off into a later choice are an error", async () => {
    const { ran, answers } = await answer(choice(undefined), choice([whole]));
    expect(ran).toEqual([]);
    expect(answers.message).toContain("the calls are in choice 1");
  });

  test("of several alternatives, only the first is read", async () => {
    expect(await answer(choice(null, "stop"), choice([whole]))).toEqual({ ran: [], answers: [] });
    expect(await answer(choice([whole]), choice([{ ...whole, id: "b" }]))).toEqual(served);
  });
});

describe("Responses", () => {
  async function answer(fields, options?) {
    const { run, ran } = await watchedRun("openai-responses");
    const output = [{ type: "function_call", call_id: "a", name, arguments: text, ...fields }];
    const client = server.replying([{ object: "response", status: "completed", output }]);
    const response = await client.responses.create({ model: "scripted", input: "" });
    return { ran, answers: outcomes(await run.respond(response, options)) };
  }

  test.each([
    [undefined, undefined, true],
    [name, undefined, true],
    ["crm", undefined, false],
    ["shop", "shop", true],
    ["crm", "shop", false],
    [undefined, "shop", false],
    [name, "shop", false],
  ])("a call in namespace %s, to a run in %s: served is %s", async (called, namespace, isOurs) => {
    expect(await answer({ namespace: called }, { namespace })).toEqual(
      isOurs ? served : { ran: [], answers: ["unknown_tool"] },
    );
  });

  test.each([
    { arguments: undefined, parameters: args },
    { arguments: "{}", input: text },
    { arguments: "", ...args },
  ])("misplaced arguments are refused: %j", async (fields) =>
    expect(await answer(fields)).toEqual({ ran: [], answers: ["invalid_json"] }),
  );
});

describe.each(PROVIDERS)("%s", (format) => {
  async function answer(...calls) {
    const { run, ran } = await watchedRun(format);
    const messages = await run.respond(responses[format](calls.map((call) => ({ name, ...call }))));
    return { ran, repeats: JSON.stringify(messages).split("repeats an earlier one").length - 1 };
  }

  test("the same id, name and arguments run once, and the second answer says so", async () => {
    const [once, again] = [
      { sku: "A1", count: 1 },
      { count: 1, sku: "A1" },
    ];
    expect(await answer({ id: "a", args: once }, { id: "a", args: again })).toEqual({
      ran: [once],
      repeats: 1,
    });
  });

  test.each([
    ["another id", { id: "a", args }, { id: "b", args }],
    ["other arguments", { id: "a", args }, { id: "a", args: { sku: "B2" } }],
    ["no id", { args }, { args }],
  ])("a call with %s is no repeat", async (_, one, other) => {
    expect(await answer(one, other)).toEqual({ ran: [one.args, other.args], repeats: 0 });
  });
});
