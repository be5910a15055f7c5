// Catalogs that a long life, or an odd server, leaves behind.
import { beforeAll, expect, test } from "vitest";
import { openToolbox } from "../../runtime/internal.js";
import { Scratch } from "../support/scratch.js";
import { oldTicket, ticketV1, ticketV2 } from "./project.js";

let catalog;
beforeAll(async () => {
  const project = new Scratch();
  const oneVersion = (fields) =>
    `unversioned: [1], versions: { 1: { input: Type.Object({ ${fields} }) } }`;
  project.tool("ticket", `unversioned: [1], versions: { ${ticketV1} ${ticketV2} }`);
  project.tool("migrate", oneVersion("schema_version: Type.Integer()"));
  project.tool(
    "upgrade",
    `versions: {
      1: { input: Type.Object({ schema_version: Type.Optional(Type.Integer()) }) },
      2: {
        input: Type.Object({ to: Type.Optional(Type.Integer()) }),
        changes: [renamed("schema_version", "to")],
      },
    }`,
  );
  project.tool("annotate", oneVersion(`rows: Type.Array(Type.Unsafe({ type: "object" }))`));
  project.tool("constructor", oneVersion(""));
  project.tool("__proto__", oneVersion(""));
  await project.must("gen");
  ({ catalog } = await project.load("generated/catalog.ts"));
});

const echo = (args) => args;
const handlers = Object.fromEntries(
  ["ticket", "migrate", "upgrade", "annotate", "constructor", "__proto__"].map((name) => [
    name,
    echo,
  ]),
);
const open = (changes) => openToolbox({ ...catalog, ...changes }, { handlers });

function pruned() {
  const tombstones = [{ version: 1, major: 1, replacedBy: { tool: "ticket", version: 2 } }];
  const ticket = catalog.tools.find(({ name }) => name === "ticket");
  const tools = [
    { name: "old_ticket", tombstones, versions: [] },
    { ...ticket, tombstones, versions: ticket.versions.slice(1) },
  ];
  return open({ tools, routing: { ticket: { 1: { status: "active" } } } });
}

test.each([
  ["ticket_v1", "unknown_schema_version"],
  ["ticket", "unknown_schema_version"],
  ["old_ticket_v1", "unknown_schema_version"],
  ["old_ticket", "unknown_tool"],
])("a call to the pruned %s is %s, and names the replacement", async (name, error) => {
  for (const scheme of ["suffix", "major"]) {
    const result = await pruned().dispatch({ ...oldTicket, name }, { scheme });
    expect(result).toMatchObject({ error, hint: expect.stringContaining('"ticket_v2"') });
  }
});

test("a run on a pruned version has expired", async () => {
  const saved = (await open().start({ pins: { ticket: 1 } })).checkpoint();
  await expect(pruned().resume(saved)).rejects.toMatchObject({ code: "bundle_expired" });
  expect((await pruned().list()).pins).toEqual({ ticket: 2 });
});

test("a resumed run keeps its major names when unversioned changes", async () => {
  const run = await open().start({ pins: { ticket: 1 }, scheme: "major" });
  const later = open({ tools: catalog.tools.map((tool) => ({ ...tool, unversioned: [] })) });
  expect((await later.list({ pins: run.pins, scheme: "major" })).names.ticket).toBe("ticket_v1");
  const resumed = await later.resume(run.checkpoint());
  expect(resumed.tools).toEqual(run.tools);
  expect(resumed.prepare({ ...oldTicket, name: "ticket" }).ok).toBe(true);
});

test("in a run on v2, the bare name does not pass for v2 while it means v1", async () => {
  const run = await open().start();
  expect(run.prepare({ ...oldTicket, name: "ticket" }).error).toBe("unknown_schema_version");
});

test("a tool's own schema_version argument is not taken for a tag", async () => {
  const call = { name: "migrate", arguments: { schema_version: 40 } };
  expect(await open().dispatch(call)).toMatchObject({ schema_version: 1, result: call.arguments });
});

test.each([
  [{ schema_version: 2, to: 40 }, undefined, { schema_version: 2, result: { to: 40 } }],
  [{ schema_version: 2 }, 1, { schema_version: 1, result: { to: 2 } }],
  [{ schema_version: 1 }, undefined, { error: "missing_schema_version" }],
])("once that argument is renamed, tagged reads %j in %s", async (args, schema_version, want) => {
  const call = { name: "upgrade", arguments: args, schema_version };
  expect(await open().dispatch(call, { scheme: "tagged" })).toMatchObject(want);
});

test("a strict model whose JSON text is bad is asked for a string, which it can send", async () => {
  const run = await open().start({ pins: { annotate: 1 }, format: "anthropic", strict: true });
  const send = (text) => run.dispatch({ name: "annotate_v1", arguments: { rows: ["{}", text] } });
  for (const [text, fault] of [
    ['{"a":', "does not hold a valid JSON object"],
    ["[1]", "does not hold a valid JSON object"],
    ['{"id":9007199254740993}', "holds a number too large to be held exactly"],
    ['{"a":1,"a":2}', "holds a key twice, with different values"],
  ]) {
    expect(await send(text)).toMatchObject({
      error: "schema_mismatch",
      schema_version: 1,
      details: [{ path: "rows[1]", message: `"rows[1]" ${fault}.` }],
      hint: 'Send "rows[1]" as a string that holds one whole JSON object.',
    });
  }
  const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
  expect((await send(nested(62))).ok).toBe(true);
  expect((await send(nested(63))).error).toBe("arguments_too_large");
});

test("constructor and __proto__ are ordinary tool names", async () => {
  const toolbox = open();
  const saved = JSON.stringify((await toolbox.start({ scheme: "plain" })).checkpoint());
  const run = await toolbox.resume(JSON.parse(saved));
  for (const name of ["constructor", "__proto__"]) {
    expect(await run.dispatch({ name })).toMatchObject({ ok: true, tool: name });
  }
  const partial = { handlers: { ticket: echo, migrate: echo, upgrade: echo, annotate: echo } };
  expect(() => openToolbox(catalog, partial)).toThrow("for __proto__, constructor.");
});

test("generated code of another release, or a bad committed table, is refused", () => {
  expect(() => open({ catalogFormat: 99 })).toThrow("Run toolpin gen");
  expect(() => open({ routing: { ticket: { 1: { status: "old" } } } })).toThrow("routing.json");
});
