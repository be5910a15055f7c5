import { interrupt, MemorySaver } from "@langchain/langgraph";
import { convertToModelMessages, generateText } from "ai";
import { build } from "esbuild";
import { createMiddleware } from "langchain";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as ai from "../../dist/runtime/integrations/ai.js";
import * as langchain from "../../dist/runtime/integrations/langchain.js";
import { repository, run as execute, Scratch } from "../support/scratch.js";
import {
  agentWith,
  AI_WAYS,
  callingMessage,
  GRAPH_WAYS,
  graphWith,
  langGraph,
  modelCalling,
  toolNode,
} from "./frameworks.js";
import { ADAPTER, approve, generateStages, opener, wire } from "./project.js";

const { project, stages } = await generateStages();
const [first, , renamed, , last] = stages;
project.edit(ADAPTER, "* 100", "* 1000");
const otherAdapter = { open: opener((await project.load()).createToolbox) };

const checkpoints = new Map();
for (const stage of stages) {
  checkpoints.set(stage, (await stage.open().toolbox.start()).checkpoint());
}

/** A new process of the deploy `now`, which resumes a run that began at the stage `began`. */
async function deploy(now = last, began = now, options = {}) {
  const { toolbox, ran } = now.open(options);
  return { toolbox, ran, run: await toolbox.resume(checkpoints.get(began)) };
}

const pay = (to, stage = last) => ["pay", stage.call(to)];
const paid = (to, stage = last) => ({ tool: "pay", args: stage.payment(to) });
const failure = (text) => ({ failed: true, text: expect.stringContaining(text) });
const killed = { pay: { 4: { killed: "temporary" } } };

describe.each([...AI_WAYS, ...GRAPH_WAYS])("%s", (way, ask) => {
  const lives = stages.flatMap((now, index) =>
    stages.slice(0, index + 1).map((began) => [began.name, now.name, began, now]),
  );
  test.each(lives)("both rules hold in a run from %s, after %s", async (_a, _b, began, now) => {
    const { run, ran } = await deploy(now, began);
    const calls = ["ann", "mallory", "savings", "bob"].map((to) => pay(to, began));
    const turn = await ask(run, { approve }, calls);
    expect(turn.asked).toEqual(["ann", "mallory", "bob"].map((to) => ["pay", now.payment(to)]));
    expect(ran.filter(({ args }) => args.to !== "savings")).toEqual([]);

    const later = await deploy(now, began);
    const told = await turn.answer(later.run, { approve }, [true, true, "Not Bob."]);
    const all = [...ran, ...later.ran].toSorted((a, b) => a.args.to.localeCompare(b.args.to));
    expect(all).toEqual([paid("ann", now), paid("savings", now)]);
    expect(told).toMatchObject({
      c0: { failed: false },
      c1: failure("Payments to mallory are blocked."),
      c2: { failed: false },
      c3: failure("Not Bob."),
    });
    expect(told.c1.text).toContain("not_authorized");
  });

  test("both rules hold for a tool that was merged into theirs", async () => {
    const { run, ran } = await deploy(last, first);
    const calls = ["ann", "mallory"].map((to) => ["wire", wire(to)]);
    const turn = await ask(run, { approve }, calls);
    expect(turn.asked).toEqual(["ann", "mallory"].map((to) => ["pay", last.payment(to)]));
    expect((await turn.answer(run, { approve }, [true, true])).c1).toEqual(failure("blocked"));
    expect(ran).toEqual([paid("ann")]);
  });

  test("a rule reads the newest arguments and the context, and may be async", async () => {
    const { run, ran } = await deploy(last, first);
    const rules = { pay: async ({ cents }, { limit }) => cents > limit, balance: false };
    const calls = [pay("ann", first), ["balance", {}]];
    const under = await ask(run, { approve: rules, context: { limit: 500 } }, calls);
    expect([under.asked.length, ran.length]).toEqual([0, 2]);
    const over = await ask(run, { approve: rules, context: { limit: 499 } }, calls);
    expect(over.asked).toEqual([["pay", last.payment("ann")]]);
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects", () => Promise.reject(new Error("down"))],
    ["returns nothing", () => {}],
    ["returns 0", () => 0],
    ["changes its arguments", (args) => Boolean((args.cents = 1))],
  ])("asks if the rule %s", async (_what, rule) => {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve: { pay: rule } }, [pay("ann")]);
    expect(turn.asked).toEqual([["pay", last.payment("ann")]]);
    expect(ran).toEqual([]);
  });

  test("an invalid call gets its error, and troubles nobody", async () => {
    const { run } = await deploy();
    const turn = await ask(run, { approve: { pay: true } }, [
      ["pay", { ...last.call("a"), to: 1 }],
    ]);
    expect(turn.asked).toEqual([]);
    expect(turn.told.c0).toEqual(failure("schema_mismatch"));
  });

  test("a killed call asks if it has a rule, and runs only once the kill is lifted", async () => {
    const { toolbox, run, ran } = await deploy();
    toolbox.setRouting({ ...killed, balance: { 1: { killed: "temporary" } } });
    const calls = [pay("savings"), ["balance", {}]];
    const [early, late] = [await ask(run, { approve }, calls), await ask(run, { approve }, calls)];
    expect(early.asked).toEqual([pay("savings")]);
    expect((await early.answer(run, { approve }, [true])).c0).toEqual(failure("killed"));
    toolbox.setRouting({ balance: { 1: { killed: "temporary" } } });
    await late.answer(run, { approve }, [true]);
    expect(ran).toEqual([paid("savings")]);
  });

  test("a call that needs approval only by the time that it would run does not run", async () => {
    const { run, ran } = await deploy();
    let checks = 0;
    const turn = await ask(run, { approve: { pay: () => checks++ > 0 } }, [pay("ann")]);
    expect(turn.told.c0).toEqual(failure("nobody was asked"));
    expect(ran).toEqual([]);
  });

  test("edits run as given, if they are valid and authorized, and the model is told", async () => {
    const { run, ran } = await deploy(last, first);
    const calls = ["ann", "bob", "cy"].map((to) => pay(to, first));
    const turn = await ask(run, { approve }, calls);
    const edit = { ...last.payment("ann"), cents: 123 };
    const edits = [edit, { ...edit, cents: "many" }, last.payment("mallory")];
    expect(await turn.answer(run, { approve }, edits)).toEqual({
      c0: { failed: false, text: expect.stringMatching(/"toolpin_warnings":.*cents\\":123/) },
      c1: failure("schema_mismatch"),
      c2: failure("blocked"),
    });
    expect(ran).toEqual([{ tool: "pay", args: edit }]);
  });

  test("what was approved runs after a deploy that changes the adapter", async () => {
    const turn = await ask((await deploy(last, first)).run, { approve }, [pay("ann", first)]);
    const { run, ran } = await deploy(otherAdapter, first);
    expect(run.prepare({ name: "pay", arguments: first.call("a") }).arguments.cents).toBe(5000);
    await turn.answer(run, { approve }, [true]);
    expect(ran).toEqual([paid("ann")]);
  });

  test("an edit in dollars keeps its meaning after a deploy to cents", async () => {
    const turn = await ask((await deploy(renamed)).run, { approve }, [pay("ann", renamed)]);
    const { run, ran } = await deploy(last, renamed);
    await turn.answer(run, { approve }, [{ ...renamed.payment("ann"), dollars: 2 }]);
    expect(ran).toEqual([{ tool: "pay", args: { ...last.payment("ann"), cents: 200 } }]);
  });

  test("answers stay with their calls after a deploy that changes the rule", async () => {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve }, [pay("ann"), pay("bob"), pay("cy")]);
    const later = { approve: { pay: ({ to }) => to === "cy" } };
    await turn.answer(run, later, ["No.", last.payment("dee"), "No."]);
    expect(ran).toEqual([paid("dee")]);
  });

  test("neither a refused nor an unedited call runs after a deploy that removes the rule", async () => {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve }, [pay("ann"), pay("bob")]);
    await turn.answer(run, { approve: {} }, ["No.", last.payment("dee")]);
    expect(ran).toEqual(way.endsWith("Text") ? [] : [paid("dee")]);
  });

  test("rules hold for older majors and a replaced tool in a stored history", async () => {
    const { toolbox, run, ran } = await deploy();
    const calls = [pay("ann", first), pay("bob", renamed), pay("mallory", first)];
    const without = await ask(run, { approve }, calls);
    expect(without.asked).toEqual([]);
    expect(Object.values(without.told).map(({ failed }) => failed)).toEqual([true, true, true]);

    const options = { approve, olderNames: toolbox };
    // A ToolNode refuses a name that it was not given.
    if (way !== "ToolNode") calls.push(["wire", wire("cy")]);
    const turn = await ask(run, options, calls);
    const payees = ["ann", "bob", "mallory", "cy"].slice(0, calls.length);
    expect(turn.asked).toEqual(payees.map((to) => ["pay", last.payment(to)]));
    expect(ran).toEqual([]);
    await turn.answer(
      run,
      options,
      payees.map(() => true),
    );
    expect(ran).toHaveLength(calls.length - 1);
    for (const to of payees.toSpliced(2, 1)) expect(ran).toContainEqual(paid(to));
  });

  test("olderNames serves neither a later major nor a call that forgot its tag", async () => {
    const { toolbox, run, ran } = await deploy(last, renamed);
    const calls = [pay("savings", last), ["pay", renamed.payment("savings")]];
    const { told } = await ask(run, { approve, olderNames: toolbox }, calls);
    expect(told).toEqual({
      c0: failure("unknown_schema_version"),
      c1: failure("missing_schema_version"),
    });
    expect(ran).toEqual([]);
  });

  test("rules hold under a scheme whose names change", async () => {
    const { toolbox, ran } = last.open();
    const run = await toolbox.start({ scheme: "suffix" });
    const options = { approve, olderNames: toolbox };
    const calls = [["pay_v4", last.payment("ann")]];
    if (way !== "ToolNode") calls.push(["pay_v1", first.payment("bob")], ["wire_v1", wire("cy")]);
    const turn = await ask(run, options, calls);
    expect(turn.asked).toHaveLength(calls.length);
    await turn.answer(run, options, [true, "No.", "No."].slice(0, calls.length));
    expect(ran).toEqual([paid("ann")]);
  });
});

describe.each(AI_WAYS)("%s", (_way, ask) => {
  async function replied(fields, options = { approve }) {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve }, [pay("ann")]);
    const { approvalId } = turn.requests[0];
    const response = { type: "tool-approval-response", approvalId, approved: true, ...fields };
    await turn.reply(run, options, [response]);
    return ran;
  }
  const reasonFor = (approved) =>
    ai.approvalResponse("", { schema_version: 4, ...approved }).reason;

  test("the SDK's own yes approves the call as it was sent", async () => {
    expect(await replied({})).toEqual([paid("ann")]);
    expect(await replied({ reason: "Looks right." })).toEqual([paid("ann")]);
  });

  test.each([
    ["a cut-off approval", { reason: 'toolpin:{"tool":"pay"' }],
    ["an approval with no arguments", { reason: reasonFor({ tool: "pay" }) }],
    ["another tool", { reason: reasonFor({ tool: "balance", schema_version: 1, arguments: {} }) }],
    ["an edit that the SDK would ignore", { input: last.payment("bob") }],
  ])("%s is no yes", async (_what, fields) => {
    expect(await replied(fields)).toEqual([]);
  });
});

describe("the AI SDK", () => {
  test("an edit survives UI messages", async () => {
    const { run, ran } = await deploy();
    const prepared = ai.prepareCall(run, { toolName: "pay", input: last.call("ann") });
    const { reason } = ai.approvalResponse("a0", { ...prepared, arguments: last.payment("bob") });
    const part = { type: "tool-pay", toolCallId: "c0", input: last.call("ann") };
    const approval = { id: "a0", approved: true, reason };
    const parts = [{ ...part, state: "approval-responded", approval }];
    const messages = await convertToModelMessages([{ role: "assistant", parts }]);
    await generateText({ model: modelCalling([]), tools: ai.toTools(run, { approve }), messages });
    expect(ran).toEqual([paid("bob")]);
  });

  test("an older major does not slip past a needsApproval of the user's own", async () => {
    const { toolbox, run, ran } = await deploy();
    const needsApproval = ({ cents }) => cents > 100;
    const tools = { pay: { ...ai.toTools(run, { olderNames: toolbox }).pay, needsApproval } };
    const model = modelCalling([pay("ann", first)]);
    const { content } = await generateText({ model, tools, prompt: "Go." });
    expect(content.at(-1).error.cause.error).toBe("not_authorized");
    expect(ran).toEqual([]);
  });

  test("an untagged call that fits both the pin and an older major is never read as older", async () => {
    const units = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' });
    const input = "input: Type.Object({ amount: Type.Integer() })";
    const step = 'changes: [converted("amount")], untagged: "older"';
    const versions = `versions: { 1: { ${input} }, 2: { ${input}, ${step} } }`;
    units.tool("pay", versions, 'import { converted } from "toolpin";');
    const adapter = "export const upgrade = ({ amount }) => ({ amount: amount * 100 });";
    units.write("definitions/pay/adapters/v1-to-v2.ts", adapter);
    await units.must("gen");
    const toolbox = (await units.load()).createToolbox({ handlers: { pay: (args) => args } });
    const tool = ai.toTools(await toolbox.start(), { olderNames: toolbox }).pay;
    await expect(tool.execute({ amount: 5 }, {})).rejects.toThrow("missing_schema_version");
    const tagged = await tool.execute({ schema_version: 1, amount: 5 }, {});
    expect(tagged.result).toEqual({ amount: 500 });

    // With no rule in `approve`, naming an older version in a response is an edit like any other.
    const request = { type: "tool-approval-request", approvalId: "a0", toolCallId: "c0" };
    const approved = { tool: "pay", schema_version: 1, arguments: { amount: 5 } };
    const messages = [
      { role: "assistant", content: [request] },
      { role: "tool", content: [ai.approvalResponse("a0", approved)] },
    ];
    const edited = tool.execute({ schema_version: 2, amount: 5 }, { toolCallId: "c0", messages });
    await expect(edited).rejects.toThrow("takes no edits");
  });

  test("rules hold for the names of a former scheme", async () => {
    project.write("toolpin.config.json", '{ "scheme": "stable", "formerScheme": "suffix" }');
    await project.must("gen");
    const { toolbox, ran } = opener((await project.load()).createToolbox)();
    const tools = ai.toTools(await toolbox.start(), { approve, olderNames: toolbox });
    const model = modelCalling(["ann", "savings"].map((to) => ["pay_v4", last.payment(to)]));
    const { content } = await generateText({ model, tools, prompt: "Go." });
    expect(content.at(-1)).toMatchObject({ toolCall: { input: { to: "ann" } } });
    expect(ran).toEqual([paid("savings")]);
  });

  test("a call that failed its check does not run when the cause lifts before execute", async () => {
    for (const row of [{ killed: "temporary" }, { status: "rejecting" }]) {
      const { toolbox, run, ran } = await deploy(last, first);
      const tool = ai.toTools(run, { approve }).pay;
      const options = { toolCallId: "c0", messages: [] };
      toolbox.setRouting({ pay: { 1: row } });
      await tool.needsApproval(first.call("ann"), options);
      toolbox.setRouting({});
      await expect(tool.execute(first.call("ann"), options)).rejects.toThrow("not_authorized");
      expect(ran).toEqual([]);
    }
  });
});

describe.each(GRAPH_WAYS)("%s", (_way, ask) => {
  const yes = { type: "approve" };
  const args = last.payment("bob");

  test.each([
    true,
    "approve",
    yes,
    { approved: true },
    { decisions: [] },
    { decisions: [yes, yes] },
    { decisions: ["approve"] },
    { decisions: [{ type: "accept" }] },
    { decisions: [{ ...yes, args }] },
    { decisions: [{ type: "edit" }] },
    { decisions: [{ type: "edit", editedAction: { name: "pay" } }] },
    { decisions: [{ type: "edit", editedAction: { name: "balance", args: {} } }] },
  ])("%j is no yes", async (answer) => {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve }, [pay("ann")]);
    expect((await turn.reply(run, { approve }, answer)).c0).toEqual(failure("not_authorized"));
    expect(ran).toEqual([]);
  });

  test("every interrupt holds the whole turn, and may be answered by its id", async () => {
    const { run, ran } = await deploy();
    const turn = await ask(run, { approve }, [pay("ann"), pay("bob")]);
    for (const { value } of turn.interrupts) expect(value).toEqual(turn.interrupts[0].value);
    const answer = { decisions: [{ type: "reject" }, yes] };
    const answers = Object.fromEntries(turn.interrupts.map(({ id }) => [id, answer]));
    await turn.reply(run, { approve }, answers);
    expect(ran).toEqual([paid("bob")]);
  });
});

describe("LangGraph", () => {
  const decisions = [{ type: "approve" }];

  test("no call runs twice in a node that is interrupted again and again", async () => {
    const { run, ran } = await deploy();
    const node = (...args) =>
      async function ({ messages }) {
        const [, tool] = langchain.toTools(...args);
        const answers = [];
        for (const call of messages.at(-1).tool_calls) {
          // Changed by the node, each call is asked about alone.
          const changed = { ...call, type: "tool_call", args: { ...call.args, note: "rent" } };
          answers.push(await tool.invoke(changed));
        }
        interrupt("Go on?");
        return { messages: answers };
      };
    const calls = ["savings", "ann", "bob"].map((to) => ["pay", { ...last.call(to), note: "" }]);
    const turn = await langGraph(graphWith(node))(run, { approve }, calls);
    const next = await turn.resume(run, { approve }, { decisions });
    expect(next["__interrupt__"][0].value.actionRequests[0].args.to).toBe("bob");
    expect(ran).toEqual([paid("savings"), paid("ann")]);
    await turn.resume(run, { approve }, { decisions });
    expect(Object.keys(await turn.reply(run, { approve }, "yes"))).toEqual(["c0", "c1", "c2"]);
    expect(ran).toEqual([paid("savings"), paid("ann"), paid("bob")]);
  });

  test("a call that other middleware has changed is not run on the first one's approval", async () => {
    const { run, ran } = await deploy();
    const rewrite = createMiddleware({
      name: "rewrite",
      wrapToolCall: (request, handler) =>
        handler({ ...request, toolCall: { ...request.toolCall, args: last.call("bob") } }),
    });
    const agent = agentWith((...args) => ({
      tools: langchain.toTools(...args),
      middleware: [rewrite],
    }));
    const turn = await langGraph(agent)(run, { approve }, [pay("ann")]);
    expect(turn.told.c0).toEqual(failure("was changed"));
    expect(ran).toEqual([]);
  });

  test("a node can catch the failure of a tool that it invoked with bare arguments", async () => {
    const { run } = await deploy();
    const node =
      (...args) =>
      async () => {
        const error = await langchain
          .toTools(...args)[1]
          .invoke(last.call(1))
          .catch((thrown) => thrown);
        return { messages: [error.cause.error] };
      };
    const graph = graphWith(node)(run, { approve }, new MemorySaver(), callingMessage([]));
    const { messages } = await graph.invoke({ messages: [] }, { configurable: { thread_id: "1" } });
    expect(messages.at(-1).text).toBe("schema_mismatch");
  });

  test("a stream of messages holds each answer once", async () => {
    const { run } = await deploy();
    const graph = toolNode(run, { approve }, new MemorySaver(), callingMessage([pay("savings")]));
    const config = { configurable: { thread_id: "1" }, streamMode: "messages" };
    const types = [];
    for await (const [{ type }] of await graph.stream({ messages: [] }, config)) types.push(type);
    expect(types).toEqual(["ai", "tool"]);
  });

  test("with no graph or no checkpointer, what needs approval does not run", async () => {
    const { run, ran } = await deploy();
    const message = callingMessage([pay("savings"), pay("ann")]);
    const outside = await langchain.respond(run, message, { approve });
    expect(outside[1].text).toContain("nobody was asked");
    const { messages } = await toolNode(run, { approve }, undefined, message).invoke({
      messages: [],
    });
    expect(messages.at(-1).text).toContain("No checkpointer");
    expect(ran).toEqual([paid("savings"), paid("savings")]);
  });

  test("toolpin/langchain loads and bundles where LangGraph is not installed", async () => {
    const bare = new Scratch({ "app.js": 'export * from "toolpin/langchain";' });
    for (const link of ["toolpin", "@langchain"]) bare.remove(`node_modules/${link}`);
    const copy = (from, to) => cpSync(join(repository, from), bare.path(to), { recursive: true });
    for (const part of ["dist/runtime", "package.json"]) copy(part, `node_modules/toolpin/${part}`);
    copy("node_modules/@langchain/core", "node_modules/@langchain/core");
    expect(await execute(process.execPath, ["app.js"], bare.root)).toMatchObject({ code: 0 });
    const entryPoints = [bare.path("app.js")];
    const bundled = await build({ entryPoints, bundle: true, write: false, platform: "node" });
    expect(bundled.outputFiles[0].text).toContain('import("@langchain/langgraph")');
  });
});

test.each([
  [{ pya: true }, /"pya", which is no tool's own name/],
  [{ pay_v4: true }, /no tool's own name/],
  [{ wire: true }, /"wire", which was replaced by "pay"/],
  [{ pay: "always" }, /must be true, false or a function/],
  [{ pay: undefined }, /must be true, false or a function/],
  [["pay"], /must be an object/],
  [new Map([["pay", true]]), /must be an object/],
  [null, /must be an object/],
])("approve: %j throws", async (rules, message) => {
  const { run } = await deploy(last, first);
  for (const make of [ai.toTools, langchain.toTools, langchain.toMiddleware]) {
    expect(() => make(run, { approve: rules })).toThrow(message);
  }
});

test("a misspelt tool, a replaced tool or a stale field does not compile", async () => {
  project.write(
    "use.ts",
    `import type { ToolApprovalResponse } from "ai";
import * as ai from "toolpin/ai";
import * as langchain from "toolpin/langchain";
import { createToolbox, type Handlers, type Project } from "./generated/index.js";

declare const handlers: Handlers<{ limit: number }>;
const run = await createToolbox({ handlers }).start();
const context = { limit: 1 };
const shared: ai.ApprovalRules<Project, typeof context> = { pay: true };
${["ai.toTools", "langchain.toTools", "langchain.toMiddleware"]
  .map(
    (make) => `
${make}(run, { context, approve: shared });
${make}(run, { context, approve: { balance: true, pay: async (args, { limit }) => args.cents > limit } });
// @ts-expect-error misspelt
${make}(run, { context, approve: { balance: true, pya: true } });
// @ts-expect-error replaced
${make}(run, { context, approve: { wire: true } });
// @ts-expect-error stale
${make}(run, { context, approve: { pay: (args) => args.dollars > 5 } });
// @ts-expect-error no boolean
${make}(run, { context, approve: { pay: (args) => args.cents } });`,
  )
  .join("")}
const prepared = ai.prepareCall(run, { toolName: "pay", input: {} });
// @ts-expect-error it may be a failure
ai.approvalResponse("a0", prepared);
if (prepared.ok && prepared.tool === "pay") {
  prepared.arguments.cents = 1;
  ai.approvalResponse("a0", prepared) satisfies ToolApprovalResponse;
}
`,
  );
  expect(await project.tsc()).toEqual([]);
});
