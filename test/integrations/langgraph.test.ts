// Under `plain` a call does not say its version, so only the thread's run can tell how to read it.
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { beforeAll, describe, expect, test } from "vitest";
import { toMiddleware } from "../../dist/runtime/integrations/langchain.js";
import * as langgraph from "../../dist/runtime/integrations/langgraph.js";
import { GRAPH_WAYS } from "../access/frameworks.js";
import { asking, GRAPHS, ObedientModel, summary, yes } from "../deploys/graphs.js";
import { buildDeploys } from "../deploys/project.js";

const dollars = { to: "ann", dollars: 2 };
const cents = { to: "ann", cents: 200 };
const approve = { pay: true };
const config = { configurable: { thread_id: "1" } };

let deploys, suffixed;
beforeAll(async () => {
  deploys = await buildDeploys({ scheme: "plain", last: "sunset" });
});

/** One thread, which each deploy serves with a graph of its own. */
function threadOf(build, project = deploys) {
  const saver = new MemorySaver();
  return async (deploy, options = {}, toolboxOptions = {}) => {
    const { toolbox, ran } = await project.open(deploy, toolboxOptions);
    const model = new ObedientModel({});
    const graph = build(toolbox, options, model, saver);
    const send = (input, more = {}) => graph.invoke(input, { ...config, ...more });
    return { toolbox, ran, model, saver, send };
  };
}

const paying = (pay) => ({ handlers: { pay, balance: () => "plenty" } });

describe.each(Object.entries(GRAPHS))("%s", (_kind, build) => {
  test("one graph gives each thread its own run, and each request its own context", async () => {
    const seen = [];
    const pay = (_args, { context, runId }) => seen.push([context.user, runId]);
    const { send } = await threadOf(build)("dollars", {}, paying(pay));
    for (const [thread_id, user] of [
      ["1", "ann"],
      ["2", "bob"],
      ["1", "cy"],
    ])
      await send(asking(["pay", dollars]), { configurable: { thread_id }, context: { user } });
    expect(seen.map(([user]) => user)).toEqual(["ann", "bob", "cy"]);
    expect(seen.map(([, id]) => id === seen[0][1])).toEqual([true, false, true]);
  });

  test.each([
    ["sunset", {}],
    ["cents", { to: "newest" }],
  ])("on %s with %j, the history is rewritten once", async (deploy, options) => {
    const on = threadOf(build);
    await (await on("dollars")).send(asking(["pay", dollars]));
    const { send, model } = await on(deploy, options);
    await send(asking());
    const state = await send(asking());
    expect(model.shown.map(({ calls }) => calls)).toEqual([[cents], [cents]]);
    expect(state.messages.map(({ type }) => type).join(" ")).toBe(
      "human ai tool ai human ai human ai",
    );
  });

  test("a thread that is resumed at the model after a sunset stores its new versions", async () => {
    const on = threadOf(build);
    const before = await on("dollars");
    await before.send(asking(["pay", dollars]));
    before.model.isDown = true;
    await expect(before.send(asking(["pay", cents]))).rejects.toThrow("down");
    const { send, ran, model } = await on("sunset");
    expect(summary(await send(null))).toMatchObject({
      told: ["success", "success"],
      pins: { pay: 2 },
    });
    expect(ran).toEqual([{ tool: "pay", args: cents }]);
    expect(model.shown.at(-1).calls).toEqual([cents, cents]);
  });

  test.each([
    [{ type: "edit", editedAction: { name: "pay", args: { ...dollars, dollars: 1 } } }, [100]],
    [{ type: "reject" }, []],
  ])("the decision %j keeps its meaning across a sunset", async (decision, paid) => {
    const on = threadOf(build);
    await (await on("dollars", { approve })).send(asking(["pay", dollars]));
    const { send, ran } = await on("sunset", { approve });
    await send(new Command({ resume: { decisions: [decision] } }));
    expect(ran.map(({ args }) => args.cents)).toEqual(paid);
  });

  test("a thread of one agent is not served as another's", async () => {
    const on = threadOf(build);
    await (await on("dollars", { agent: "payer", pins: { pay: 1 } })).send(asking());
    const { send } = await on("dollars", { agent: "reader", pins: { balance: 1 } });
    await expect(send(asking())).rejects.toThrow('started for "payer"');
  });

  test.each([{}, { approve }])("a handler may interrupt, with %j", async (options) => {
    const answers = [];
    const pay = () => answers.push(interrupt("Which account?"));
    const { send } = await threadOf(build)("dollars", options, paying(pay));
    let state = await send(asking(["pay", dollars]));
    if (options.approve) state = await send(yes());
    expect(state["__interrupt__"].map(({ value }) => value)).toEqual(["Which account?"]);
    expect(summary(await send(new Command({ resume: "savings" }))).told).toEqual(["success"]);
    expect(answers).toEqual(["savings"]);
  });

  test.each([{}, { approve: {} }, { approve }])(
    "a chosen exception reaches the host, which can retry, with %j",
    async (options) => {
      const down = new Error("secret");
      let attempts = 0;
      function pay() {
        if (++attempts === 1) throw down;
      }
      const { send } = await threadOf(build)("dollars", options, {
        ...paying(pay),
        rethrow: () => true,
      });
      const asks = options.approve?.pay;
      if (asks) await send(asking(["pay", dollars]));
      await expect(send(asks ? yes() : asking(["pay", dollars]))).rejects.toBe(down);
      expect(summary(await send(null)).told).toEqual(["success"]);
      expect(attempts).toBe(2);
    },
  );
});

test.each(["v1", "v2"])(
  "createAgent %s asks once about a turn, beside a tool of the user's own",
  async (version) => {
    const own = tool(() => "noon", { name: "clock", schema: { type: "object", properties: {} } });
    const on = threadOf((toolbox, options, model, checkpointer) => {
      const middleware = [langgraph.toMiddleware(toolbox, options)];
      return createAgent({ model, checkpointer, version, tools: [own], middleware });
    });
    const options = { approve, context: () => ({ isNew: true }) };
    const toBob = { to: "bob", dollars: 3 };
    const calls = [
      ["balance", {}],
      ["pay", dollars],
      ["clock", {}],
      ["pay", toBob],
    ];
    const paused = await (await on("dollars", options)).send(asking(...calls));
    expect(summary(paused).asked).toEqual([dollars, toBob]);
    const { send, ran } = await on("sunset", options);
    const state = await send(
      new Command({ resume: { decisions: [{ type: "reject" }, { type: "approve" }] } }),
    );
    expect(ran).toEqual([{ tool: "pay", args: { to: "bob", cents: 300 } }]);
    expect(summary(state).told.filter((status) => status === "error")).toHaveLength(1);
    expect(summary(state).told).toHaveLength(4);
  },
);

describe("a thread that was paused with no run in its state", () => {
  async function paused() {
    const on = threadOf(GRAPHS.createAgent);
    const { toolbox, model, saver } = await on("dollars");
    const run = await toolbox.start();
    const middleware = [toMiddleware(run, { approve })];
    await createAgent({ model, checkpointer: saver, middleware }).invoke(
      asking(["pay", dollars]),
      config,
    );
    return { on, checkpoint: run.checkpoint() };
  }

  test("is finished with the checkpoint that was stored beside it", async () => {
    const { on, checkpoint } = await paused();
    const { send, ran } = await on("sunset", { approve, storedCheckpoint: () => checkpoint });
    expect(summary(await send(yes()))).toMatchObject({
      told: ["success"],
      runId: checkpoint.run_id,
    });
    expect(ran).toEqual([{ tool: "pay", args: cents }]);
  });

  test("has its call refused without one, and no later migration guesses its version", async () => {
    const { on } = await paused();
    const { send, ran } = await on("dollars", { approve });
    expect(summary(await send(yes())).told).toEqual(["error"]);
    expect(ran).toEqual([]);
    await (await on("dollars")).send(asking(["pay", dollars]));
    const later = await on("sunset");
    await later.send(asking());
    expect(later.model.shown[0].calls).toEqual([dollars, cents]);
  });
});

describe.each(GRAPH_WAYS)("with a run's own tools in %s", (kind, ask) => {
  test("a handler may interrupt", async () => {
    const { toolbox } = await deploys.open(
      "dollars",
      paying(() => interrupt("Which account?")),
    );
    const run = await toolbox.start();
    const { interrupts, reply } = await ask(run, {}, [["pay", dollars]]);
    expect(interrupts.map(({ value }) => value)).toEqual(["Which account?"]);
    expect((await reply(run, {}, "savings")).c0).toMatchObject({ failed: false, text: "savings" });
  });

  test("the model never reads a chosen exception", async () => {
    const pay = () => Promise.reject(new Error("secret"));
    const { toolbox } = await deploys.open("dollars", { ...paying(pay), rethrow: () => true });
    const outcome = await ask(await toolbox.start(), {}, [["pay", dollars]]).then(
      ({ told }) => told.c0.text,
      ({ message }) => `threw ${message}`,
    );
    expect(outcome).toMatch(
      kind === "respond in a node" ? /^threw secret$/ : /^Error: The tool failed/,
    );
  });
});

test.each(Object.entries(GRAPHS))(
  "%s renames an approved call and its result at a sunset",
  async (_kind, build) => {
    suffixed ??= await buildDeploys({ scheme: "suffix", last: "sunset" });
    const on = threadOf(build, suffixed);
    await (await on("dollars", { approve })).send(asking(["pay_v1", dollars]));
    const { send, ran } = await on("sunset", { approve });
    const { messages } = await send(yes());
    expect(ran).toEqual([{ tool: "pay", args: cents }]);
    expect(messages).toMatchObject([
      { type: "human" },
      { tool_calls: [{ name: "pay_v2", args: cents }] },
      { name: "pay_v2", status: "success" },
      { type: "ai" },
    ]);
  },
);
