import { beforeAll, describe, expect, test, vi } from "vitest";
import { memoryStore } from "../../runtime/store/memory.js";
import { Scratch } from "../support/scratch.js";
import { gate } from "./project.js";

let project;
let createToolbox;
beforeAll(async () => {
  project = new Scratch({
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ billing: { pay: 3 }, research: { find: 1 }, legacy: { tip: 1 } });`,
    "definitions/pay/adapters/v1-to-v2.ts": `import { refuse } from "toolpin";
import type { PayV1ToV2 } from "../../../generated/pay/types.js";
export const upgrade: PayV1ToV2 = ({ amount }) =>
  amount === 13.13 ? refuse("Unlucky.") : { amount: Math.round(amount * 100) };`,
  });
  project.tool(
    "pay",
    `versions: {
      1: { input: Type.Object({ amount: Type.Number() }), output: Type.Object({ id: Type.String() }) },
      2: { input: Type.Object({ amount: Type.Integer() }), output: Type.Object({ id: Type.String() }), changes: [converted("amount")] },
      3: {
        input: Type.Object({ cents: Type.Integer() }),
        output: Type.Object({ id: Type.String(), fee: Type.Integer() }),
        changes: [renamed("amount", "cents"), sameMeaning("cents")],
      },
    }`,
    'import { converted, sameMeaning } from "toolpin";',
  );
  project.tool(
    "tip",
    `replacedBy: { tool: "pay", version: 3 },
    versions: { 1: { input: Type.Object({ cents: Type.Integer() }), output: Type.Object({ id: Type.String() }) } }`,
  );
  project.tool(
    "find",
    `versions: { 1: { input: Type.Object({ tags: Type.Array(Type.String()) }) } }`,
  );
  await project.must("gen");
  ({ createToolbox } = await project.load());
});

function open(options = {}) {
  const [ran, events] = [[], []];
  const record = (name, result) => (args) => (ran.push([name, structuredClone(args)]), result);
  const toolbox = createToolbox({
    handlers: { pay: record("pay", { id: "p", fee: 1 }), find: record("find", []) },
    versionHandlers: { pay: { 1: record("own", { id: "o" }) } },
    onEvent: (event) => void events.push(event),
    ...options,
  });
  return { toolbox, ran, events };
}

const dollars = (amount) => ({ name: "pay_v1", arguments: { amount } });
const tip = { name: "tip_v1", arguments: { cents: 500 } };
const find = { name: "find_v1", arguments: { tags: ["a"] } };
const OWN = { pay: { 1: { handler: "own" } } };
const KILL = { pay: { 1: { killed: "temporary" } } };

describe("authorize", () => {
  test("sees the final tool and its newest arguments, whatever was called", async () => {
    const authorize = vi.fn(async () => true);
    const { toolbox, ran } = open({ authorize });
    await toolbox.dispatch(dollars(5), { context: "c", agent: "billing" });
    await (await toolbox.start({ pins: { tip: 1 } })).dispatch(tip);
    const reached = { tool: "pay", arguments: { cents: 500 } };
    expect(authorize.mock.calls).toEqual([
      [{ ...reached, calledAs: { tool: "pay", version: 1 }, agent: "billing", context: "c" }],
      [{ ...reached, calledAs: { tool: "tip", version: 1 } }],
    ]);
    expect(ran).toHaveLength(2);
  });

  test.each([
    [() => false, "not allowed"],
    [() => undefined, "not allowed"],
    [() => 1, "not allowed"],
    [() => " ", "not allowed"],
    [async () => "Over the limit.", "Over the limit."],
    [() => JSON.parse("{secret"), "could not be checked"],
    [() => Promise.reject(new Error("secret")), "could not be checked"],
  ])("anything but true refuses the call (%#)", async (authorize, message) => {
    const { toolbox, ran, events } = open({ authorize });
    const result = await toolbox.dispatch(dollars(5));
    expect(result).toMatchObject({ error: "not_authorized", http_status: 403, schema_version: 1 });
    expect(result.message).toContain(message);
    expect(JSON.stringify(result)).not.toContain("secret");
    expect(events.map(({ cause }) => cause instanceof Error)).toEqual([message.includes("check")]);
    expect(ran).toEqual([]);
    await toolbox.drain();
  });

  test("must be a function", () => {
    for (const authorize of [null, true, { pay: false }])
      expect(() => open({ authorize })).toThrow("authorize must be a function");
  });

  test("what it saw is what runs, whoever changes the arguments meanwhile", async () => {
    const call = structuredClone(find);
    const authorize = async (request) => (request.arguments.tags.push("rule"), true);
    const { toolbox, ran } = open({ authorize });
    const answer = toolbox.dispatch(call);
    call.arguments.tags.push("caller");
    await answer;
    expect(ran).toEqual([["find", { tags: ["a"] }]]);
  });

  test.each([
    ["a kill", (toolbox) => toolbox.setRouting(KILL), "schema_version_killed"],
    ["an abort", (_, controller) => controller.abort(), "tool_error"],
  ])("%s that comes while it decides is honoured", async (_, interrupt, error) => {
    const verdict = gate();
    const controller = new AbortController();
    const { toolbox, ran } = open({ authorize: () => verdict.opened });
    const answer = toolbox.dispatch(dollars(5), { signal: controller.signal });
    interrupt(toolbox, controller);
    verdict.open(true);
    expect(await answer).toMatchObject({ error, retryable: true });
    expect(ran).toEqual([]);
  });

  test("guards an own handler in the newest version's terms, or refuses", async () => {
    const authorize = vi.fn((call) => call.arguments.cents <= 2000);
    const { toolbox, ran } = open({ authorize, routing: OWN });
    expect((await toolbox.dispatch(dollars(5))).ok).toBe(true);
    expect(authorize.mock.calls[0][0].unadapted).toEqual({ amount: 5 });
    expect((await toolbox.dispatch(dollars(500))).error).toBe("not_authorized");
    expect((await toolbox.dispatch(dollars(13.13))).error).toBe("not_authorized");
    expect(ran).toEqual([["own", { amount: 5 }]]);
  });

  test("a refused call is not shadowed", async () => {
    const pay = vi.fn();
    const { toolbox } = open({
      authorize: (call) => call.arguments.cents < 900,
      routing: { pay: { 3: { status: "shadow" } } },
      shadowHandlers: { pay },
    });
    await toolbox.dispatch(dollars(9));
    await toolbox.dispatch(dollars(1));
    await vi.waitUntil(() => pay.mock.calls.length > 0);
    expect(pay.mock.calls.map(([args]) => args)).toEqual([{ cents: 100 }]);
  });
});

describe("approval", () => {
  const approval = (cents) => ({ tool: "pay", schema_version: 3, arguments: { cents } });
  const started = async (options?) => {
    const opened = open(options);
    return { ...opened, run: await opened.toolbox.start({ pins: { pay: 1 } }) };
  };

  test("edited arguments run, and the result is in the call's version", async () => {
    const { run, ran } = await started();
    const prepared = run.prepare(dollars(5));
    expect(prepared).toMatchObject(approval(500));
    const approved = { ...prepared, arguments: { cents: 120 } };
    const answer = await run.dispatch(dollars(5), { approved });
    expect([answer.schema_version, answer.result]).toEqual([1, { id: "p" }]);
    expect(ran).toEqual([["pay", { cents: 120 }]]);
  });

  test("an approval from before a deploy keeps its meaning", async () => {
    const { run, ran } = await started();
    const approved = { tool: "pay", schema_version: 1, arguments: { amount: 2 } };
    await run.dispatch(dollars(5), { approved });
    expect(ran).toEqual([["pay", { cents: 200 }]]);
  });

  test.each([
    [approval("120"), "schema_mismatch"],
    [{ ...approval(1), arguments: { amount: 1 } }, "schema_mismatch"],
    [{ ...approval(1), tool: "find" }, "not_authorized"],
    [{ ...approval(1), schema_version: 4 }, "not_authorized"],
    [{ ...approval(1), schema_version: undefined }, "not_authorized"],
    [{ ...approval(1), arguments: undefined }, "not_authorized"],
    [approval(9001), "not_authorized"],
    [null, "not_authorized"],
    [false, "not_authorized"],
  ])("%j runs nothing", async (approved, error) => {
    const authorize = (call) => call.arguments.cents <= 9000;
    const { run, ran } = await started({ lenient: true, authorize });
    expect(await run.dispatch(dollars(5), { approved })).toMatchObject({
      error,
      schema_version: 1,
    });
    expect(ran).toEqual([]);
  });

  test("an approval of a tool that has since been merged runs nothing", async () => {
    const { toolbox, ran } = open();
    const approved = { tool: "tip", schema_version: 1, arguments: tip.arguments };
    expect((await toolbox.dispatch(tip, { approved })).error).toBe("not_authorized");
    expect(ran).toEqual([]);
  });

  test("a kill stops an approved call, and a lifted kill does not run an unchecked one", async () => {
    const { toolbox, run, ran } = await started();
    const approved = run.prepare(dollars(5));
    toolbox.setRouting(KILL);
    expect((await run.dispatch(dollars(5), { approved })).error).toBe("schema_version_killed");
    const unchecked = run.prepare(dollars(5));
    toolbox.setRouting({});
    const answer = await run.dispatch(dollars(5), { approved: unchecked });
    expect(answer).toMatchObject({ error: "not_authorized", retryable: true });
    expect(ran).toEqual([]);
  });

  test("an own handler runs what was prepared, and takes no edit", async () => {
    const { run, ran } = await started({ routing: OWN });
    const approved = run.prepare(dollars(5));
    expect(approved).toMatchObject({ ...approval(500), unadapted: { amount: 5 } });
    expect((await run.dispatch(dollars(5), { approved })).ok).toBe(true);
    expect((await run.dispatch(dollars(5), { approved: approval(1) })).ok).toBe(false);
    expect(ran).toEqual([["own", { amount: 5 }]]);
  });

  test("an own handler gets a call that cannot be upgraded, unless prepare said that it fails", async () => {
    const { run, ran } = await started({ routing: OWN });
    expect((await run.dispatch(dollars(13.13))).ok).toBe(true);
    expect(run.prepare(dollars(13.13)).ok).toBe(false);
    expect((await run.dispatch(dollars(13.13))).error).toBe("schema_migration_failed");
    expect(ran).toHaveLength(1);
  });
});

describe("an agent", () => {
  test("calls its own tools in any version, and those that they replaced", async () => {
    const { toolbox } = open();
    const allowed = async (agent) => {
      const answers = [dollars(1), tip, find].map((call) => toolbox.dispatch(call, { agent }));
      return (await Promise.all(answers)).map(({ error }) => error ?? "ok");
    };
    expect(await allowed("billing")).toEqual(["ok", "ok", "unknown_tool"]);
    expect(await allowed("legacy")).toEqual(["unknown_tool", "ok", "unknown_tool"]);
    expect(await allowed("research")).toEqual(["unknown_tool", "unknown_tool", "ok"]);
    expect(await allowed("cron")).toEqual(["ok", "ok", "ok"]);
    expect(toolbox.prepare(tip, { agent: "research" }).error).toBe("unknown_tool");
  });

  test("is told of no other tool", async () => {
    const { toolbox } = open();
    for (const name of ["tip_v1", "tip", "pai_v3", "nothing", undefined]) {
      const answer = await toolbox.dispatch({ name }, { agent: "research" });
      expect(answer.hint).toBe('Call "find_v1".');
      expect(JSON.stringify(answer)).not.toContain("pay");
    }
  });

  test.each(["Research", "reserch", "research "])("misspelt as %j gets no tool", async (agent) => {
    const { toolbox, events } = open();
    expect((await toolbox.dispatch(find, { agent })).error).toBe("unknown_tool");
    expect(events[0].cause.message).toContain('Did you mean "research"?');
    const { bundleId } = await toolbox.start();
    const unknown = { code: "unknown_agent" };
    await expect(toolbox.start({ agent, pins: { pay: 3 } })).rejects.toMatchObject(unknown);
    await expect(toolbox.resume(bundleId, { agent })).rejects.toMatchObject(unknown);
  });

  test.each(["research-eu", "research2"])("is not what the label %j means", async (agent) => {
    expect((await open().toolbox.dispatch(find, { agent })).ok).toBe(true);
  });

  test("cannot pin another's tool", async () => {
    const { toolbox } = open();
    const options = { agent: "research", pins: { find: 1, pay: 3 } };
    await expect(toolbox.start(options)).rejects.toMatchObject({ code: "pin_refused" });
    await expect(toolbox.list(options)).rejects.toThrow('"pay"');
    expect((await toolbox.start({ agent: "billing", pins: { pay: 1 } })).pins).toEqual({ pay: 1 });
  });

  test("resumes only its part of another's bundle", async () => {
    const { toolbox, ran } = open({ store: memoryStore() });
    const pins = { find: 1, pay: 1 };
    const [whole, labelled] = [
      await toolbox.start({ pins }),
      await toolbox.start({ pins, agent: "x" }),
    ];
    for (const saved of [whole.bundleId, whole.checkpoint()]) {
      const run = await toolbox.resume(saved, { agent: "research" });
      expect(run.pins).toEqual({ find: 1 });
      expect((await toolbox.resume(run.checkpoint())).tools).toEqual(run.tools);
      expect((await run.dispatch(dollars(1))).error).toBe("unknown_tool");
    }
    const run = await toolbox.resume(labelled.checkpoint(), { agent: "research" });
    expect((await run.dispatch(dollars(1))).error).toBe("unknown_tool");
    expect(ran).toEqual([]);
    await toolbox.close();
  });

  test("keeps its checkpoint's list after losing a tool, but cannot call that tool", async () => {
    const { catalog } = await project.load();
    const { openToolbox } = await import("../../dist/runtime/internal.js");
    const handlers = { pay: () => ({ id: "p", fee: 1 }), find: () => [] };
    const agents = { research: { find: 1, pay: 1 } };
    const before = await openToolbox({ ...catalog, agents }, { handlers }).start({
      agent: "research",
    });
    const after = await open().toolbox.resume(before.checkpoint());
    expect(after.tools).toEqual(before.tools);
    expect(await after.dispatch(dollars(1))).toMatchObject({
      error: "unknown_tool",
      hint: 'Call "find_v1".',
    });
    expect((await after.dispatch(find)).ok).toBe(true);
  });
});

test("rules are typed by tool, and by its newest version", async () => {
  project.write(
    "usage.ts",
    `import type { Authorize, Run, Toolbox } from "toolpin";
import { createToolbox, type Handlers, type Project } from "./generated/index.js";

declare const handlers: Handlers<{ limit: number }>;
const toolbox = createToolbox({
  handlers,
  authorize: async (call) => call.tool !== "pay" || call.arguments.cents <= call.context.limit || "No.",
});
createToolbox({ handlers, authorize: ({ tool, arguments: args }) => tool === "find" && args.tags.length > 0 });
// @ts-expect-error a replaced tool is never the final one
export const merged: Authorize<Project> = (call) => call.tool !== "tip";
// @ts-expect-error a stale field
export const stale: Authorize<Project> = (call) => call.tool === "pay" && call.arguments.amount > 1;
// @ts-expect-error a rule must give a verdict
export const silent: Authorize<Project> = () => {};

const run = await toolbox.start();
export const shown: string = run.names.pay;
// @ts-expect-error no such tool
run.names.pai;
const prepared = run.prepare({ name: "pay_v1" });
if (prepared.ok && prepared.tool === "pay") {
  prepared.arguments.cents.toFixed();
  // @ts-expect-error this would never be true
  if (prepared.schema_version === 2) throw new Error();
}
await run.dispatch({ name: "pay_v1" }, { context: { limit: 1 }, approved: prepared });

declare const plain: Toolbox<Project>;
export const anyToolbox: Pick<Toolbox, "prepare" | "dispatch"> = plain;
export const anyRun: Run = await plain.start();
`,
  );
  expect(await project.tsc()).toEqual([]);
});
