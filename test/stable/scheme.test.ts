// The stable scheme: what is listed, and which major a call is read in.
import { beforeAll, describe, expect, test } from "vitest";
import { openToolbox } from "../../dist/runtime/internal.js";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { FORMATS } from "../../runtime/core/catalog.js";
import { generate, serve, TOOLS } from "./project.js";

let generated;
beforeAll(async () => {
  generated = await (await generate({ scheme: "stable" }, TOOLS)).load();
}, 120_000);

const needsTag = (tag) => ({ error: "missing_schema_version", hint: expect.stringContaining(tag) });
const unknown = { error: "unknown_schema_version" };

function withRouting(table, options = {}) {
  const served = serve(generated, options);
  served.toolbox.setRouting(table);
  return served;
}

describe("listing", () => {
  const tagOf = async (pins) => {
    const { tools, names } = await serve(generated).toolbox.list({ pins });
    expect(Object.values(names)).toEqual(Object.keys(pins));
    const { properties } = tools[0].inputSchema;
    return (properties.toolpin_version ?? properties.schema_version)?.enum;
  };

  test("the name stays, and the tag is the major from the first break on", async () => {
    const tags = await Promise.all([1, 2, 3, 4].map((search) => tagOf({ search })));
    expect(tags).toEqual([undefined, undefined, [3], [3]]);
  });

  test("an imported history is untagged up to its newest unversioned version", async () => {
    const tags = await Promise.all([1, 2, 3].map((imported) => tagOf({ imported })));
    expect(tags).toEqual([undefined, undefined, [3]]);
  });

  const styles = FORMATS.flatMap((format) => [false, true].map((strict) => ({ format, strict })));
  test.each(styles)("$format, strict $strict: lists, serves and resumes", async (style) => {
    const { toolbox, got } = serve(generated);
    const pins = { search: 4, charge: 2, label: 3, migrate: 2, wipe: 2 };
    const started = await toolbox.start({ ...style, pins });
    const checkpoint = JSON.parse(JSON.stringify(started.checkpoint()));
    const via = await serve(generated).toolbox.resume(checkpoint);
    expect([checkpoint.format, JSON.stringify(via.tools)]).toEqual([
      2,
      JSON.stringify(started.tools),
    ]);

    const untagged = await toolbox.list({ ...style, pins: { note: 2, search: 2 } });
    const plain = await toolbox.list({ ...style, pins: { note: 2, search: 2 }, scheme: "plain" });
    expect(untagged.tools).toEqual(plain.tools);

    const absent = (...names) =>
      style.strict && style.format.startsWith("openai")
        ? Object.fromEntries(names.map((name) => [name, null]))
        : {};
    const calls = [
      { name: "search", tag: { schema_version: 3 }, sent: { query: "a" }, nulls: ["limit"] },
      {
        name: "charge",
        tag: { schema_version: 2 },
        sent: { kind: "bank", iban: "a" },
        nulls: ["number", "note"],
      },
      {
        name: "label",
        tag: { schema_version: 2 },
        sent: { key: "k", name: "a" },
        nulls: ["title"],
        wanted: { key: "k", title: "a" },
      },
      {
        name: "migrate",
        tag: { toolpin_version: 2 },
        sent: { schema_version: 9, database: "a" },
        nulls: [],
      },
      { name: "wipe", tag: { schema_version: 2 }, sent: { path: "a" }, nulls: ["preview"] },
    ];
    for (const { name, tag, sent, nulls, wanted = sent } of calls) {
      const [[key, value]] = Object.entries(tag);
      const listed = JSON.stringify(
        (await toolbox.list({ ...style, pins: { [name]: pins[name] } })).tools,
      );
      expect(listed).toContain(`"${key}":{"type":"integer","enum":[${value}]`);
      expect(listed).toContain(`"required":["${key}"`);
      const args = { ...sent, ...absent(...nulls) };
      expect(await got(name, { ...tag, ...args }, { via: started })).toEqual(wanted);
      expect(await got(name, args, { via: started })).toMatchObject(needsTag(`${key} ${value}`));
    }
  });

  test("a checkpoint does not resume where its pin has another tag", async () => {
    const run = await serve(generated).toolbox.start({ pins: { search: 4 } });
    const { catalog } = generated;
    for (const change of [{ tagKey: "toolpin_version" }, { unversioned: [3] }]) {
      const tools = catalog.tools.map((tool) =>
        tool.name === "search" ? { ...tool, ...change } : tool,
      );
      const createToolbox = (options) => openToolbox({ ...catalog, tools }, options);
      await expect(
        serve({ createToolbox, catalog }).toolbox.resume(run.checkpoint()),
      ).rejects.toMatchObject({
        code: "bundle_unavailable",
        message: expect.stringContaining("another tag"),
      });
    }
    const forged = { ...run.checkpoint(), tags: {} };
    await expect(serve(generated).toolbox.resume(forged)).rejects.toMatchObject({
      code: "invalid_checkpoint",
    });
  });
});

describe("with no run", () => {
  test.each([
    ["search", { q: "a" }, {}, 2],
    ["search", { schema_version: 1, q: "a" }, {}, 2],
    ["search", { schema_version: null, q: "a" }, {}, 2],
    ["search", { schema_version: 3, query: "a", limit: 1 }, {}, 4],
    ["search", '{ "schema_version": " 3", "query": "a" }', {}, 4],
    ["search", { toolpin_version: 3, query: "a" }, {}, 4],
    ["search", { query: "a", limit: 1 }, { schema_version: 3 }, 4],
    ["search", { query: "a" }, { schema_version: 4 }, 4],
    ["search", { schema_version: 3, query: "a" }, { schema_version: 4 }, 4],
    ["search", { query: "a" }, { versionHeader: "3" }, 4],
    ["search", { schema_version: 1, q: "a" }, { versionHeader: "3" }, 2],
    ["migrate", { schema_version: 2, db: "a" }, {}, 1],
    ["imported", { b: "a" }, {}, 2],
    ["imported", { schema_version: 1, a: "a" }, {}, 1],
    ["order", { orderId: "a" }, {}, 1],
    ["order", { order_id: "a" }, {}, 2],
    ["find", { words: "a" }, {}, 1],
  ])("%s %j %j is in version %i", async (name, args, beside, schema_version) => {
    const outcome = await serve(generated).toolbox.dispatch({ name, arguments: args, ...beside });
    expect(outcome).toMatchObject({ ok: true, tool: name, schema_version });
  });

  test.each([
    ["search_v3", { query: "a" }, {}, { error: "unknown_tool", hint: 'Did you mean "search"?' }],
    ["search", { schema_version: 4, query: "a" }, {}, { ...unknown, supported_versions: [1, 3] }],
    ["search", { schema_version: "three", query: "a" }, {}, unknown],
    ["search", { schema_version: 3, query: "a" }, { schema_version: 1 }, unknown],
    ["search", { schema_version: 3, toolpin_version: 1, query: "a" }, {}, unknown],
    ["search", { query: "a", limit: 1 }, {}, needsTag("schema_version 3")],
    ["search", { neither: "a" }, {}, { error: "schema_mismatch" }],
    ["note", { schema_version: 2, body: "a" }, {}, unknown],
    ["note", { toolpin_version: 3, body: "a" }, {}, unknown],
    ["wipe", { path: "/", preview: true }, {}, needsTag("schema_version 2")],
    ["migrate", { schema_version: 2, database: "a" }, {}, needsTag("toolpin_version 2")],
    ["label", { key: "k", name: "a" }, {}, needsTag("schema_version 2")],
    ["order", { id: "a" }, {}, needsTag("schema_version 3")],
    ["pay", { amount: 5 }, {}, needsTag("schema_version 2")],
    ["rent", { amount: 5 }, {}, needsTag("schema_version 3")],
  ])("%s %j %j is refused", async (name, args, beside, failure) => {
    expect(await serve(generated).got(name, args, beside)).toMatchObject(failure);
  });

  test("a call that fits two majors is served if it means one thing, or is settled", async () => {
    const { got } = serve(generated);
    expect(await got("wipe", { path: "/", other: 1 })).toEqual({ path: "/", other: 1 });
    expect(await got("wipe", { path: "/", dry: true })).toEqual({ path: "/", preview: true });
    expect(await got("tip", { amount: 5 })).toEqual({ amount: 500 });
    expect(await got("rent", { amount: 5, memo: "a" })).toEqual({ amount: 500, why: "a" });
    expect(await got("pay", { schema_version: 1, amount: 5 })).toEqual({ amount: 500 });
    expect(await got("pay", { amount: 0 })).toEqual({ amount: 0 });
    expect(await got("imported_cents", { amount: 5 })).toEqual({ amount: 5 });
  });

  test("a repair does not get a call past the check", async () => {
    const { got } = serve(generated, { lenient: true });
    expect(await got("pay", { amount: "5" })).toMatchObject(needsTag("schema_version 2"));
    expect(await got("tip", { amount: "5" })).toEqual({ amount: 500 });
  });
});

describe("routing", () => {
  test("a major answers at its newest served version, in that shape", async () => {
    const { toolbox } = withRouting({
      search: { 2: { killed: "temporary" }, 4: { status: "shadow" } },
    });
    const older = await toolbox.dispatch({ name: "search", arguments: { q: "a" } });
    expect(older.schema_version).toBe(1);
    const report = await toolbox.dispatch({ name: "report", arguments: {} });
    expect([report.schema_version, report.result]).toEqual([2, { sum: 700, count: 1 }]);
    const tagged = await toolbox.dispatch({
      name: "search",
      arguments: { schema_version: 3, query: "a" },
    });
    expect(tagged.schema_version).toBe(3);
  });

  test.each([
    [{ killed: "temporary" }, "schema_version_killed"],
    [{ status: "rejecting" }, "unknown_schema_version"],
    [{ status: "shadow" }, "unknown_schema_version"],
  ])("a major that becomes %j is refused, and still makes a call doubtful", async (row, error) => {
    const { got } = withRouting({ pay: { 2: row } });
    expect(await got("pay", { schema_version: 2, amount: 5 })).toMatchObject({
      error,
      supported_versions: [1],
    });
    expect(await got("pay", { amount: 5 })).toMatchObject(needsTag("schema_version 1"));
  });

  test("a major that has only ever been in shadow changes nothing", async () => {
    const catalog = { ...generated.catalog, routing: { pay: { 2: { status: "shadow" } } } };
    const { got } = serve({ catalog, createToolbox: (options) => openToolbox(catalog, options) });
    expect(await got("pay", { amount: 5 })).toEqual({ amount: 500 });
  });

  test("a retired major still answers, and a closed one sends its callers to the tag", async () => {
    const rows = (status) => ({ search: { 1: { status }, 2: { status } } });
    expect(await withRouting(rows("retired")).got("search", { q: "a" })).toEqual({ query: "a" });
    expect(await withRouting(rows("rejecting")).got("search", { q: "a" })).toMatchObject({
      ...unknown,
      hint: expect.stringContaining('"search" with schema_version 3'),
    });
  });

  test("a rollback within an imported history serves the listed major, where that is safe", async () => {
    const killed = { killed: "temporary" };
    const { got } = withRouting({
      imported: { 2: killed, 3: killed },
      imported_cents: { 1: { status: "active" }, 2: { status: "deprecated" } },
    });
    expect(await got("imported", { a: "x" })).toEqual({ c: "x" });
    expect(await got("imported", { b: "x" })).toMatchObject({ error: "schema_version_killed" });
    expect(await got("imported_cents", { amount: 5 })).toMatchObject(needsTag("schema_version 1"));
  });
});

describe("in a run", () => {
  test.each([
    [{ search: 1 }, { q: "a" }, {}, { query: "a" }],
    [{ search: 2 }, { schema_version: 1, q: "a" }, {}, { query: "a" }],
    [{ search: 4 }, { schema_version: "3", query: "a" }, {}, { query: "a" }],
    [{ search: 4 }, { query: "a" }, { schema_version: 4 }, { query: "a" }],
    [{ search: 3 }, { query: "a" }, { schema_version: 4 }, unknown],
    [{ search: 4 }, { schema_version: 4, query: "a" }, {}, unknown],
    [{ search: 2 }, { schema_version: 3, query: "a" }, {}, { ...unknown, supported_versions: [1] }],
    [{ search: 4 }, { schema_version: 1, q: "a" }, {}, { ...unknown, supported_versions: [3] }],
    [{ pay: 1 }, { amount: 5 }, {}, { amount: 500 }],
    [{ tip: 2 }, { amount: 5 }, {}, needsTag("schema_version 2")],
    [{ wipe: 1 }, { schema_version: 2, path: "/" }, {}, unknown],
    [{ find: 1 }, { words: "a" }, {}, { query: "a" }],
  ])("pinned to %j, %j %j", async (pins, args, beside, wanted) => {
    const { toolbox, got } = serve(generated);
    const via = await toolbox.start({ pins });
    expect(await got(Object.keys(pins)[0], args, { via, ...beside })).toMatchObject(wanted);
  });

  test("a suffixed name is an unknown tool", async () => {
    const { toolbox, got } = serve(generated);
    const via = await toolbox.start();
    expect(await got("search_v4", { query: "a" }, { via })).toMatchObject({
      error: "unknown_tool",
    });
  });
});

describe("what a model is told", () => {
  const answer = async (run, name, input) => {
    const [message] = await run.respond(
      { stop_reason: "tool_use", content: [{ type: "tool_use", id: "t", name, input }] },
      { otherTools: () => "Not ours." },
    );
    return JSON.stringify(message.content[0].content);
  };

  test("nothing shows a version before the first break", async () => {
    const { toolbox } = serve(generated);
    const run = await toolbox.start({ format: "anthropic", pins: { note: 1 } });
    const told = [await answer(run, "note", { body: "a" }), await answer(run, "note", {})];
    toolbox.setRouting({ note: { 1: { sunset_at: "2999-01-01" } } });
    told.push(await answer(run, "note", { body: "a" }));
    for (const row of [{ killed: "temporary" }, { status: "rejecting" }]) {
      toolbox.setRouting({ note: { 1: row } });
      told.push(await answer(run, "note", { body: "a" }));
    }
    expect(
      told.map((each) => /deprecated|do not fit|switched off|no longer/.exec(each)?.[0]),
    ).toEqual([undefined, "do not fit", undefined, "switched off", "no longer"]);
    expect(told.join()).not.toMatch(/v\d|schema_version \d|differ/);
  });

  test.each([
    [{ killed: "temporary" }, "is switched off"],
    [{ status: "rejecting" }, "is no longer available"],
  ])("a pin with %j is told apart from the rest of its major", async (row, state) => {
    const { toolbox } = serve(generated);
    const run = await toolbox.start({ pins: { search: 4 } });
    const call = { name: "search", arguments: { schema_version: 3, query: "a" } };
    toolbox.setRouting({ search: { 4: row } });
    expect(await run.dispatch(call)).toMatchObject({
      message: expect.stringContaining(`This version of search ${state}`),
      hint: expect.stringMatching(/A new run can use another version of it\.$/),
    });
    toolbox.setRouting({ search: { 3: row, 4: row } });
    expect(await run.dispatch(call)).toMatchObject({
      message: expect.stringContaining(`search with schema_version 3 ${state}`),
      hint: expect.stringMatching(/A new run can use search with no schema_version\.$/),
    });
  });

  test("after it, the only number is the major", async () => {
    const run = await serve(generated).toolbox.start({ format: "anthropic", pins: { search: 4 } });
    const told = [
      await answer(run, "search", {}),
      await answer(run, "search", { schema_version: 3 }),
    ];
    expect(told.join().match(/\d/g)).toEqual(["3"]);
  });

  test("a suffixed name is the toolbox's only where a suffix is listed", async () => {
    const { toolbox } = serve(generated);
    expect(["search", "find", "search_v3"].map((name) => toolbox.has(name))).toEqual([
      true,
      true,
      false,
    ]);
    const start = (scheme) => toolbox.start({ format: "anthropic", pins: { search: 3 }, scheme });
    expect(await answer(await start("stable"), "search_v3", { query: "a" })).toContain("Not ours.");
    expect(await answer(await start("suffix"), "search_v3", { query: "a" })).toContain("700");
  });
});

describe("the other schemes", () => {
  test.each([
    ["major", "imported", true],
    ["major", "imported_v1", false],
    ["major", "imported_v2", false],
    ["major", "imported_v3", true],
    ["major", "search", false],
    ["major", "search_v3", true],
    ["major", "search_v4", false],
    ["suffix", "imported", true],
    ["suffix", "imported_v1", false],
    ["suffix", "search", false],
    ["suffix", "search_v4", true],
    ["tagged", "search", true],
    ["tagged", "search_v4", false],
  ])("under %s, has a list shown %s? %s", async (scheme, name, isListed) => {
    const { toolbox } = serve(generated);
    const options = { scheme, listedOnly: true };
    const { error } = await toolbox.dispatch({ name, arguments: {} }, options);
    expect([toolbox.has(name, options), error !== "unknown_tool"]).toEqual([isListed, isListed]);
  });
});

describe("stored conversations", () => {
  const conversation = (name, input, result?) => [
    { role: "assistant", content: [{ type: "tool_use", id: "t", name, input }] },
    ...(result
      ? [
          {
            role: "user",
            content: [{ type: "tool_result", tool_use_id: "t", content: JSON.stringify(result) }],
          },
        ]
      : []),
  ];
  const upgrade = (stored, options = {}) => upgradeConversation(generated.catalog, stored, options);
  const done = { total: 1, count: 1 };

  test.each([
    ["search", { q: "a" }, done, {}, "search", { schema_version: 3, query: "a" }],
    [
      "search",
      { q: "a" },
      undefined,
      { pins: { search: 4 } },
      "search",
      { schema_version: 3, query: "a" },
    ],
    [
      "search",
      { schema_version: "3", query: "a" },
      done,
      {},
      "search",
      { schema_version: 3, query: "a" },
    ],
    ["find", { words: "a" }, done, {}, "search", { schema_version: 3, query: "a" }],
    ["note", { schema_version: 1, body: "a" }, done, {}, "note", { body: "a" }],
    ["rent", { schema_version: 2, amount: 5 }, done, {}, "rent", { schema_version: 3, amount: 5 }],
    ["pay", { amount: 5 }, done, {}, "pay", { schema_version: 2, amount: 500 }],
    [
      "pay",
      { amount: 5 },
      undefined,
      { pins: { pay: 1 } },
      "pay",
      { schema_version: 2, amount: 500 },
    ],
    [
      "migrate",
      { schema_version: 7, db: "a" },
      done,
      {},
      "migrate",
      { toolpin_version: 2, schema_version: 7, database: "a" },
    ],
  ])("%s %j with result %j and %j", (name, input, result, options, newName, newInput) => {
    const once = upgrade(conversation(name, input, result), options);
    expect([once.conversation, once.left]).toEqual([conversation(newName, newInput, result), []]);
    expect(upgrade(once.conversation, options)).toMatchObject({ upgraded: 0, left: [] });
  });

  test("a result follows its call, from whichever version of the major it fits", () => {
    expect(upgrade(conversation("report", {}, { sum: 1 })).conversation).toEqual(
      conversation("report", { schema_version: 3 }, { total: 1 }),
    );
  });

  test.each([
    ["pay", undefined, {}],
    ["tip", undefined, { pins: { tip: 2 } }],
    ["tip", done, { pins: { tip: 2 } }],
  ])("a call to %s that may have lost its tag is left: %j %j", (name, result, options) => {
    const stored = conversation(name, { amount: 5 }, result);
    expect(upgrade(stored, options)).toMatchObject({
      conversation: stored,
      left: [{ reason: "unknown_version" }],
    });
  });
});
