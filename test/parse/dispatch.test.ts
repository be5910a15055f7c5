import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, Server } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { AI_WAYS, GRAPH_WAYS } from "../access/frameworks.js";
import { definition, FILES, generate, open, ZOD } from "./project.js";

const project = await generate();
const app = await project.load("main.ts");
const { log, hooks } = app;

const day = "2030-01-01";
const book = (guest, more = {}) => ({ name: "book_v2", arguments: { guest, day, ...more } });
const older = (who, more = {}) => ({ name: "book_v1", arguments: { who, day, ...more } });
const parsed = { guest: "ann", day: new Date(day), nights: 2, cents: 500, tip: 100, fee: 300 };
const ONCE = ["refine", "transform", "handler"];

test.each([
  ["the newest version", book("ann")],
  ["an older version", older("ann")],
  ["a replaced tool", { name: "reserve_v1", arguments: { person: "ann", day } }],
])("the handler gets the library's output of a call in %s", async (_, call) => {
  const { toolbox, ran } = open(app);
  expect(await toolbox.dispatch(call)).toMatchObject({ ok: true });
  expect(ran).toEqual([parsed]);
  expect(log).toEqual(ONCE);
});

test("prepare and authorize see JSON, and a denied call is never parsed", async () => {
  const authorize = vi.fn(() => false);
  const { toolbox } = open(app, { authorize });
  const json = { guest: "banned", day, nights: 2, tip: 1 };
  expect(toolbox.prepare(older("banned"))).toMatchObject({ ok: true, arguments: json });
  expect(await toolbox.dispatch(older("banned"))).toMatchObject({ error: "not_authorized" });
  expect(authorize.mock.calls[0][0].arguments).toEqual(json);
  expect(log).toEqual([]);
});

test("an approver's edit is parsed, and the call's own arguments are not", async () => {
  const { toolbox, ran } = open(app);
  const prepared = toolbox.prepare(book("banned"));
  const approved = { ...prepared, arguments: { ...prepared.arguments, guest: "ann" } };
  await toolbox.dispatch(book("banned"), { approved });
  expect([ran, log]).toEqual([[parsed], ONCE]);
});

describe("every way in parses once, after authorize", () => {
  const post = (call) =>
    new Request("http://localhost", { method: "POST", body: JSON.stringify(call) });
  const ways = [
    ["dispatch", (toolbox, call) => toolbox.dispatch(call)],
    ["HTTP", async (toolbox, call) => (await createHandler(toolbox)(post(call))).json()],
    [
      "respond",
      async (toolbox, { name, arguments: input }) => {
        const run = await toolbox.start({ format: "anthropic" });
        return run.respond({ content: [{ type: "tool_use", id: "1", name, input }] });
      },
    ],
    [
      "MCP",
      async (toolbox, call) => {
        const info = { name: "test", version: "1" };
        const [server, client] = [new Server(info), new Client(info)];
        serve(server, toolbox, { scheme: "suffix" });
        const [near, far] = InMemoryTransport.createLinkedPair();
        await server.connect(far);
        await client.connect(near);
        onTestFinished(() => client.close());
        return client.callTool(call);
      },
    ],
    ...[...AI_WAYS, ...GRAPH_WAYS].map(([name, ask]) => [
      `${String(name)}, with an approval`,
      async (toolbox, call) => {
        const [run, options] = [await toolbox.start(), { approve: { book: true } }];
        const turn = await ask(run, options, [[call.name, call.arguments]]);
        expect(log).toEqual([]);
        return turn.answer(run, options, [true]);
      },
    ]),
  ];
  test.each(ways)("%s", async (_, send) => {
    const { toolbox, ran } = open(app, { authorize: () => log.push("authorize") > 0 });
    await send(toolbox, book("ann"));
    expect(log.splice(0)).toEqual(["authorize", ...ONCE]);
    const told = JSON.stringify(await send(toolbox, book("banned")));
    expect(told).toMatch(/schema_mismatch.*This guest may not book/);
    expect(ran).toEqual([parsed]);
  });
});

test("a refusal names fields as the caller's version does, and is reported once", async () => {
  const { toolbox, events } = open(app);
  const extras = [{ label: "cot" }, { label: "pony" }];
  const { details, ...failure } = await toolbox.dispatch(older("banned", { extras }));
  expect(failure).toMatchObject({ error: "schema_mismatch", schema_version: 1, http_status: 400 });
  expect(details.toSorted((a, b) => a.path.localeCompare(b.path))).toEqual([
    { path: "extras[1].label", message: '"extras[1].label": No pony.' },
    { path: "who", message: '"who": This guest may not book.' },
  ]);
  expect(events).toMatchObject([{ type: "call", error: "schema_mismatch", steps: [{}] }]);
  const replaced = { name: "reserve_v1", arguments: { person: "banned", day } };
  expect(await toolbox.dispatch(replaced)).toMatchObject({ details: [{ path: "person" }] });
});

test("messages are few, short and printable", async () => {
  const extras = Array.from({ length: 100 }, () => ({ name: `\u001b${"x".repeat(2000)}` }));
  const { message, details } = await open(app).toolbox.dispatch(book("ann", { extras }));
  expect(message).toContain("Only the first 5");
  expect(details).toHaveLength(5);
  expect(details[0].message).toMatch(/^"extras\[0\]\.name": No \\u001bx{290,300}…$/);
});

test.each([book("crash"), book("ann", { day: "never" })])(
  "what a schema throws goes to the event and not to the model",
  async (call) => {
    const { toolbox, events } = open(app);
    const result = await toolbox.dispatch(call);
    expect(result).toMatchObject({
      error: "handler_error",
      message: expect.stringContaining("was not run"),
    });
    expect(JSON.stringify(result)).not.toContain("secret");
    expect(events[0].cause.message).toBe("password=secret");
    expect(log).toEqual(["refine", "transform"]);
  },
);

test("a refinement may throw a ToolError", async () => {
  const failure = { error: "tool_error", message: "The guest list is locked.", retryable: true };
  expect(await open(app).toolbox.dispatch(book("busy"))).toMatchObject(failure);
});

test("a call that is aborted in a stuck refinement ends, and runs no handler", async () => {
  const { toolbox, ran } = open(app);
  const controller = new AbortController();
  hooks.during = () => new Promise(() => controller.abort());
  const result = await toolbox.dispatch(book("ann"), { signal: controller.signal });
  expect(result).toMatchObject({ error: "tool_error", retryable: true });
  await toolbox.drain();
  expect(ran).toEqual([]);
});

test("a version that is killed during a refinement runs no handler", async () => {
  const { toolbox, ran } = open(app);
  hooks.during = () => toolbox.setRouting({ book: { 2: { killed: "temporary" } } });
  expect(await toolbox.dispatch(book("ann"))).toMatchObject({ error: "schema_version_killed" });
  expect(ran).toEqual([]);
});

test("an own handler and a shadow handler each get their own version's output", async () => {
  const [own, shadow] = [vi.fn(() => "done"), vi.fn(() => "done")];
  const { toolbox, events } = open(app, {
    routing: { book: { 1: { handler: "own" }, 2: { status: "shadow" } } },
    versionHandlers: { book: { 1: own } },
    shadowHandlers: { book: shadow },
  });
  const results = [];
  for (const who of ["nobody", "ann", "banned"]) results.push(await toolbox.dispatch(older(who)));
  expect(results).toMatchObject([{ error: "schema_mismatch" }, { ok: true }, { ok: true }]);
  const shadows = () => events.filter(({ type }) => type === "shadow");
  await vi.waitFor(() => expect(shadows()).toHaveLength(2));
  expect(shadows()).toMatchObject([{ agreed: true }, { agreed: false, error: "schema_mismatch" }]);
  expect(own.mock.calls[0][0]).toEqual({ who: "ann", day });
  expect(shadow.mock.calls.map(([args]) => args)).toEqual([parsed]);
});

const LIBRARIES = ["with_typebox", "with_valibot", "with_arktype"];

test.each(LIBRARIES)("%s refines once, and decodes", async (tool) => {
  const { toolbox, ran } = open(app);
  const send = (tags) => toolbox.dispatch({ name: `${tool}_v1`, arguments: { day, tags } });
  await send(["good"]);
  expect(log.splice(0)).toEqual(["refine", "handler"]);
  const details = [{ path: "tags[1]", message: '"tags[1]": Not that tag.' }];
  expect(await send(["good", "bad"])).toMatchObject({ error: "schema_mismatch", details });
  // Within its one parse, ArkType goes over a refused value again to word its errors.
  expect(log).toHaveLength(tool === "with_arktype" ? 4 : 2);
  expect(ran).toEqual([{ day: new Date(day), tags: ["good"] }]);
});

test("a TypeBox 0.34 tool's generated code imports no definition", () => {
  expect(Object.values(project.snapshot("generated/plain")).join()).not.toMatch(/tool\.js|Parser/);
  expect(project.read("generated/book/index.ts")).toMatch(/tool\.js/);
});

describe("a tool.ts that was edited after gen", () => {
  async function edited(tool, before, after) {
    const file = `definitions/${tool}/tool.ts`;
    project.edit(file, before, after);
    const stale = await project.load("main.ts").finally(() => project.write(file, FILES[file]));
    return open(stale);
  }
  const tagged = (tool) => ({ name: `${tool}_v1`, arguments: { day, tags: [], note: "keep" } });

  test.each([
    ["loses a field", "book", "nights: z.number().default(2),", "", book("ann", { nights: 9 })],
    ["renames an inner field", "book", "{ name: z", "{ title: z", book("ann")],
    ["converts a value", "book", "changes: [", 'changes: [converted("nights"), ', book("ann")],
    [
      "converts a shared schema",
      "book",
      "nights: z.number()",
      'nights: withChanges(z.number(), [converted("")])',
      book("ann"),
    ],
    ["loses its version", "book", "2: {", "3: {", book("ann")],
    ...LIBRARIES.map((tool) => [`loses a field ${tool}`, tool, /note: .*/, "", tagged(tool)]),
  ])("and %s runs no call, while other tools do", async (_, tool, before, after, call) => {
    const { toolbox, ran, events } = await edited(tool, before, after);
    expect(await toolbox.dispatch(call)).toMatchObject({ error: "handler_error" });
    expect(events[0].cause.message).toMatch(/edited after gen last ran: it .* Run toolpin gen/);
    expect(ran).toEqual([]);
    const other = { name: "plain_v1", arguments: { day } };
    expect(await toolbox.dispatch(other)).toMatchObject({ ok: true });
  });

  test.each([
    ["a new refinement", "nights: z.number()", "nights: z.number().refine((n) => n > 0)"],
    ["a line of changes deleted", 'renamed("who", "guest"), ', ""],
  ])("still serves with %s", async (_, before, after) => {
    const { toolbox, ran } = await edited("book", before, after);
    await toolbox.dispatch(older("ann"));
    expect(ran).toEqual([parsed]);
  });
});

test("after a hand-written step, a refusal names no field that the caller lacks", async () => {
  const pay = await generate({
    "support.ts": FILES["support.ts"],
    "main.ts": FILES["main.ts"],
    "definitions/pay/tool.ts": definition(
      ZOD,
      `name: "pay", versions: {
        1: { input: z.object({ dollars: z.number() }) },
        2: {
          changes: [renamed("dollars", "cents"), converted("cents")],
          input: z.object({
            cents: z.number().refine((n) => n >= 500, "At least 500."),
            size: z.string().refine((size) => size === "large", "Too small."),
          }),
        },
      }`,
    ),
    "definitions/pay/adapters/v1-to-v2.ts": `export const upgrade = ({ dollars }) =>
      ({ cents: dollars * 100, size: dollars > 1 ? "large" : "small" });`,
  });
  const { toolbox } = open(await pay.load("main.ts"));
  const { details, hint } = await toolbox.dispatch({ name: "pay_v1", arguments: { dollars: 1 } });
  expect(details.map(({ path }) => path)).toEqual(["dollars", ""]);
  expect(hint).toContain("other names or units");
});
