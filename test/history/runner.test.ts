import { describe, expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { FixtureRunner } from "../../runtime/operations/fixtures/index.js";
import { refuse, todo } from "../../runtime/core/signals.js";

const text = { type: "string" };
const object = (properties, required = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const lines = (properties) => ({ type: "array", items: object(properties) });

const v1 = {
  input: object({ title: text, body: text, lines: lines({ sku: text }) }, ["title"]),
  output: object({ id: text, url: text }, ["id"]),
};
const v2 = {
  input: object(
    { title: text, details: text, priority: text, lines: lines({ sku: text, unit: text }) },
    ["title"],
  ),
  output: object({ key: text, url: text }, ["key"]),
};

const upgrade = (args) => ({
  title: args.title,
  details: args.body,
  priority: "medium",
  lines: args.lines?.map(({ sku }) => ({ sku, unit: "each" })),
});
const downgrade = (result) => ({ id: result.key, url: result.url });

function entry(version, contract, next) {
  const acceptsInput = compileValidator(contract.input);
  const acceptsOutput = compileValidator(contract.output);
  return {
    version,
    major: version,
    next,
    compiled: { hash: "", contract: JSON.stringify(contract), acceptsInput, acceptsOutput },
  };
}

function faults(step = {}, suite = {}, later = { upgrade: (args) => args }) {
  const backfills = [
    { path: "priority", value: "medium" },
    { path: "lines[].unit", value: "each" },
  ];
  const versions = [
    entry(1, v1, { upgrade, downgrade, backfills, ...step }),
    entry(2, v2, later),
    entry(3, v2, undefined),
  ];
  const runner = new FixtureRunner([{ name: "order", versions }], {
    tool: "order",
    version: 1,
    carries: ["title", { from: "body", to: "details" }, "lines[].sku"],
    resultCarries: ["url"],
    calls: [
      { name: "least", value: { title: "a" } },
      { name: "fullest", value: { title: "b", body: "c", lines: [{ sku: "x" }, { sku: "y" }] } },
    ],
    results: [{ name: "fullest", value: { key: "T-1", url: "u" } }],
    ...suite,
  });
  return runner.tests().flatMap(({ run }) => run());
}

const codes = (...args) => [...new Set(faults(...args).map(({ code }) => code))];
const but = (change) => ({ upgrade: (args) => ({ ...upgrade(args), ...change(args) }) });

test("sound adapters pass", () => {
  expect(faults()).toEqual([]);
});

describe("a broken upgrade turns a test red, with no records", () => {
  let counter = 0;
  test.each([
    [
      "adapter-throws",
      "reads a field that may be absent",
      but((args) => ({ details: args.body.trim() })),
    ],
    ["adapter-unfinished", "has a todo", but(() => todo("decide"))],
    ["adapter-mutates", "changes a nested value", but((args) => void args.lines?.reverse())],
    ["adapter-output-invalid", "returns a wrong type", but(() => ({ title: 1 }))],
    ["adapter-output-invalid", "returns nothing", { upgrade: () => {} }],
    ["adapter-output-invalid", "is async", { upgrade: async (args) => upgrade(args) }],
    ["adapter-output-invalid", "is async and rejects", { upgrade: async () => refuse("no") }],
    ["fixtures-all-refused", "refuses everything", but(() => refuse("no"))],
    [
      "adapter-loses-field",
      "forgets a renamed optional field",
      but(() => ({ details: undefined })),
    ],
    [
      "adapter-loses-field",
      "keeps only the first item",
      but((args) => ({ lines: upgrade(args).lines?.slice(0, 1) })),
    ],
    ["adapter-alters-field", "hard-codes a field", but(() => ({ title: "a" }))],
    ["adapter-skips-backfill", "omits a backfill", but(() => ({ priority: undefined }))],
    ["adapter-skips-backfill", "fills in another value", but(() => ({ priority: "low" }))],
    ["adapter-skips-backfill", "omits a backfill in items", but((args) => ({ lines: args.lines }))],
    ["adapter-not-deterministic", "keeps state", but(() => ({ details: String((counter += 1)) }))],
    [
      "adapter-not-deterministic",
      "reads today's date",
      but(() => ({ details: new Date().toDateString() })),
    ],
    [
      "adapter-not-deterministic",
      "reads Date.now",
      but(() => ({ details: String(Date.now()).slice(0, 4) })),
    ],
  ])("%s: it %s", (code, _, step) => {
    expect(codes(step)).toEqual([code]);
  });
});

describe("a broken downgrade does too", () => {
  test.each([
    ["adapter-throws", (result) => result.missing.id],
    ["adapter-mutates", (result) => downgrade(Object.assign(result, { url: "v" }))],
    ["adapter-mutates", (result, args) => (delete args.title, downgrade(result))],
    ["adapter-output-invalid", (result) => ({ url: result.url })],
    ["adapter-loses-field", (result) => ({ id: result.key })],
    ["adapter-not-deterministic", (result) => ({ ...downgrade(result), id: crypto.randomUUID() })],
    ["fixtures-all-refused", () => refuse("no")],
  ])("%s", (code, broken) => {
    expect(codes({ downgrade: broken })).toEqual([code]);
  });
});

test("an adapter may refuse some calls, and parse dates that it is given", () => {
  expect(faults(but((args) => args.body && refuse("no bodies")))).toEqual([]);
  expect(
    faults({ downgrade: (result) => ({ ...downgrade(result), id: new Date(0).toISOString() }) }),
  ).toEqual([]);
});

test("the clock is put back", () => {
  const before = Date;
  faults();
  expect(Date).toBe(before);
});

test("a change of meaning may alter a carried value, but not lose it", () => {
  const step = { changesMeaning: true };
  expect(codes({ ...step, ...but((args) => ({ title: args.title.toUpperCase() })) })).toEqual([]);
  expect(codes({ ...step, ...but(() => ({ details: undefined })) })).toEqual([
    "adapter-loses-field",
  ]);
});

test("a version that routing bypasses may refuse everything", () => {
  expect(
    faults(
      but(() => refuse("no")),
      { bypassed: true },
    ),
  ).toEqual([]);
});

test("a later step's fault is laid at that step", () => {
  const found = faults({}, {}, { upgrade: (args) => ({ ...args, title: args.details.trim() }) });
  expect(found).toMatchObject([{ code: "adapter-throws", from: { tool: "order", version: 2 } }]);
});

test("invalid output is red also where a later step would hide it", () => {
  const later = { upgrade: (args) => ({ title: args.title }) };
  expect(
    codes(
      but(() => ({ priority: 5 })),
      {},
      later,
    ),
  ).toEqual(["adapter-output-invalid"]);
});

test("an invalid fixture, or none at all, is red", () => {
  expect(codes({}, { calls: [{ name: "bad", value: { title: 1 } }] })).toEqual(["fixture-invalid"]);
  expect(codes({}, { results: [{ name: "bad", value: {} }] })).toEqual(["fixture-invalid"]);
  expect(codes({}, { calls: [] })).toEqual(["fixtures-missing"]);
});

test("a changed record names the field and the way to accept it", () => {
  const calls = (recorded) => ({ calls: [{ name: "least", value: { title: "a" }, recorded }] });
  expect(faults({}, calls({ value: { priority: "medium", title: "a" } }))).toEqual([]);
  expect(faults({}, calls({ value: { title: "a", priority: "low" } }))).toMatchObject([
    {
      code: "fixture-record-changed",
      message: expect.stringContaining('"priority" was "low", and is now "medium"'),
      remedy: expect.stringContaining("publish --update-fixtures"),
    },
  ]);
  expect(faults({}, calls({ refused: true }))[0].message).toContain(
    "was refused, and is now served",
  );
});

test("a recorded call that is now refused gives the reason, and how to serve a dropped field", () => {
  const recorded = { value: { title: "a", priority: "medium" } };
  const suite = {
    carries: ["title"],
    calls: [
      { name: "least", value: { title: "b" } },
      { name: "body", value: { title: "a", body: "c" }, recorded },
    ],
  };
  const changed = (step) =>
    faults(step, suite).find(({ code }) => code === "fixture-record-changed");
  const omitsBody = ({ title }) => ({ title, priority: "medium" });

  const dropped = changed({ upgrade: omitsBody, drops: [{ path: "body" }] });
  expect(dropped.message).toContain('"body" is no longer supported');
  expect(dropped.remedy).toContain("{ ignore: true }");

  const refused = changed({
    upgrade: (args) => (args.body ? refuse("No body.") : omitsBody(args)),
  });
  expect(refused.message).toContain("No body.");
  expect(refused.remedy).not.toContain("ignore");
});
