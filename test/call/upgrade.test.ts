import { describe, expect, test } from "vitest";
import {
  acceptArguments,
  linkVersions,
  stepsTaken,
  upgradeArguments,
} from "../../runtime/call/index.js";
import { refuse, todo } from "../../runtime/core/signals.js";
import {
  argsOf,
  chain,
  closed,
  failureOf,
  integer,
  open,
  validCallOf,
  prepare,
  string,
  toolOf,
} from "./support.js";

const same = (args) => args;
const step = (from, to) => ({ from: { tool: "t", version: from }, to: { tool: "t", version: to } });

test("a chain continues in the tool that replaces it, and can stop early", () => {
  const linked = linkVersions([
    toolOf(
      "get_issue",
      [
        { input: closed({ n: integer }), upgrade: ({ n }) => ({ id: n }) },
        { input: closed({ id: integer }), upgrade: ({ id }) => ({ method: "get", id }) },
      ],
      { tool: "issue_read", version: 1 },
    ),
    toolOf("issue_read", [{ input: closed({ method: string, id: integer }) }]),
  ]);
  const [v1, v2] = linked.get("get_issue").values();
  const accepted = acceptArguments(v1, { n: 7 });
  const top = upgradeArguments(accepted);
  expect([top.at.tool, v1.top.tool, top.args]).toEqual([
    "issue_read",
    "issue_read",
    { method: "get", id: 7 },
  ]);
  expect(stepsTaken(top)).toHaveLength(2);
  expect(upgradeArguments(accepted, v2).args).toEqual({ id: 7 });
  expect(upgradeArguments(upgradeArguments(accepted, v2)).args).toEqual(top.args);
});

describe("adapters", () => {
  const through = (upgrade) =>
    chain(
      { input: closed({ a: string }), upgrade },
      { input: closed({ a: string, any: true }), upgrade: ({ a, any }) => ({ a: a?.trim(), any }) },
      { input: closed({ a: string, any: true }) },
    )[0];
  const cyclic = {};
  cyclic.any = cyclic;

  test.each([
    ["throws", () => JSON.parse("secret")],
    [
      "throws nothing",
      () => {
        throw undefined;
      },
    ],
    ["has a todo", () => todo("secret")],
    ["returns a promise", () => Promise.reject(new Error("secret"))],
    ["returns nothing", () => undefined],
    ["returns a Date", () => ({ any: [new Date(0)] })],
    ["returns NaN", () => ({ any: NaN })],
    ["returns a cycle", () => cyclic],
    ["breaks the next adapter", () => ({ a: 1 })],
  ])("one that %s is our fault, and is named", (_, upgrade) => {
    const { failure, failedStep } = prepare(through(upgrade), { a: "x" });
    expect(failure).toMatchObject({ error: "adapter_error", http_status: 500, schema_version: 1 });
    expect(JSON.stringify(failure)).not.toContain("secret");
    expect(failedStep).toEqual(step(1, 2));
  });

  test("invalid output is explained to the application only", () => {
    const { failure, cause, paths, steps } = prepare(
      through(() => ({ a: 1 })),
      {},
    );
    expect(cause.message).toBe(
      `The adapter's output does not fit t v2. "a" must be a string, not 1.`,
    );
    expect([paths, steps]).toEqual([[["a"]], [step(1, 2), step(2, 3)]]);
    expect(failure.details).toBeUndefined();
  });

  test("a refusal's reason reaches the model", () => {
    expect(
      failureOf(
        through(() => refuse("Fax is gone.")),
        {},
      ),
    ).toMatchObject({
      error: "schema_migration_failed",
      message: expect.stringContaining("Fax is gone."),
    });
  });

  test("undefined fields are absent", () => {
    const version = through(() => ({ gone: undefined, any: [{ b: 1, c: undefined, d: 2 }] }));
    expect(argsOf(version, {})).toStrictEqual({ any: [{ b: 1, d: 2 }] });
  });
});

describe("warnings", () => {
  const warned = (version, args) =>
    validCallOf(version, args).warnings?.map(({ code, path }) => `${code} ${path}`);

  test("a backfill warns only a call that lacked the field", () => {
    const fields = (name) =>
      closed({ [name]: { items: closed({ unit: string }) }, priority: string });
    const [v1] = chain(
      {
        input: fields("rows"),
        upgrade: ({ rows, priority = "medium" }) => ({
          lines: rows?.map(({ unit = "kg" }) => ({ unit })),
          priority,
        }),
        renames: [{ from: "rows", to: "lines" }],
        backfills: [
          { path: "priority", value: "medium" },
          { path: "lines[].unit", value: "kg" },
        ],
      },
      { input: fields("lines") },
    );
    expect(warned(v1, {})).toEqual(["backfilled priority"]);
    expect(warned(v1, { priority: "medium", rows: [{ unit: "kg" }] })).toBeUndefined();
    expect(warned(v1, { priority: "low", rows: [{}, {}] })).toEqual(["backfilled lines[].unit"]);
  });

  test("an ignored field warns only a caller who sent it, under that caller's name", () => {
    const [v1, v2] = chain(
      {
        input: closed({ loud: { default: 1 } }),
        upgrade: ({ loud }) => ({ verbose: loud }),
        renames: [{ from: "loud", to: "verbose" }],
      },
      {
        input: closed({ verbose: { default: 1 }, trace: { default: 1 } }),
        upgrade: () => ({}),
        ignores: ["verbose", "trace"],
      },
      { input: closed({}) },
    );
    expect(warned(v1, {})).toBeUndefined();
    expect(warned(v2, {})).toBeUndefined();
    expect(warned(v1, { loud: 1 })).toEqual(["ignored loud"]);
    expect(warned(v2, { trace: 2 })).toEqual(["ignored trace"]);
  });
});

describe("undeclared fields", () => {
  const onlyA = ({ a }) => ({ a });
  const from = (older, declared, newer) =>
    chain({ input: older, ...declared }, { input: newer })[0];
  const clashOf = (version, args) => {
    const { error, details } = failureOf(version, args);
    return [error, ...(details ?? []).map(({ path }) => path)];
  };
  const clash = (...paths) => ["schema_migration_failed", ...paths];
  const justA = open({ a: string });

  test("cross every step, into a version that declares them", () => {
    const [v1] = chain(
      { input: justA, upgrade: onlyA },
      { input: justA, upgrade: onlyA },
      { input: open({ a: string, b: { ...integer, default: 0 } }) },
    );
    const text = '{"a":"x","b":2,"__proto__":{"c":3}}';
    expect(JSON.stringify(argsOf(v1, text))).toBe(text);
    expect(clashOf(v1, { b: "x", c: 1 })).toEqual(clash("b"));
  });

  test("are carried from a version that declares nothing", () => {
    expect(argsOf(from({ type: "object" }, { upgrade: () => ({}) }, justA), { q: 1 })).toEqual({
      q: 1,
    });
  });

  test("follow a renamed parent, and a branch of a union", () => {
    const list = { items: { anyOf: [string, justA] } };
    const upgrade = ({ rows }) => ({
      lines: rows.map((row) => (typeof row === "string" ? row : onlyA(row))),
    });
    const v1 = from(
      closed({ rows: list }),
      { upgrade, renames: [{ from: "rows", to: "lines" }] },
      closed({ lines: list }),
    );
    expect(argsOf(v1, { rows: ["s", { a: "x", z: 1 }] })).toEqual({
      lines: ["s", { a: "x", z: 1 }],
    });
  });

  test("travel with a parent that an adapter passes on whole", () => {
    const v1 = from(
      closed({ foo: justA }),
      { upgrade: ({ foo }) => ({ bar: foo }) },
      closed({ bar: open({ z: integer }) }),
    );
    expect(argsOf(v1, { foo: { z: 1 } })).toEqual({ bar: { z: 1 } });
    expect(clashOf(v1, { foo: { z: "1" } })).toEqual(clash("foo.z"));
  });

  test.each([
    ["the adapter writes that key", { upgrade: ({ a }) => ({ a, b: 0 }) }, justA],
    [
      "a rename lands on that key",
      { upgrade: ({ a, ...rest }) => ({ b: a, ...rest }), renames: [{ from: "a", to: "b" }] },
      justA,
    ],
    ["the newer version is closed", { upgrade: onlyA }, closed({ a: string })],
    ["the newer version has no room", { upgrade: onlyA }, { ...justA, maxProperties: 1 }],
  ])("clash when %s", (_, declared, newer) => {
    expect(clashOf(from(justA, declared, newer), { a: "x", b: 1 })).toEqual(clash("b"));
  });

  test("clash when their parent is gone, unless it is ignored on purpose", () => {
    const [older, args] = [closed({ filter: justA }), { filter: { a: "x", z: 1 } }];
    const upgrade = ({ filter }) => onlyA(filter);
    expect(clashOf(from(older, { upgrade }, justA), args)).toEqual(clash("filter.z"));
    expect(argsOf(from(older, { upgrade: () => ({}), ignores: ["filter"] }, justA), args)).toEqual(
      {},
    );
  });

  test.each([(rows) => rows.toReversed(), (rows) => rows.slice(1)])(
    "never land on another item (%#)",
    (change) => {
      const input = closed({ rows: { items: justA } });
      const v1 = from(input, { upgrade: ({ rows }) => ({ rows: change(rows).map(onlyA) }) }, input);
      expect(clashOf(v1, { rows: [{ a: "x", z: 1 }, { a: "y" }] })).toEqual(clash("rows[0].z"));
    },
  );

  test("the keys of a map are the adapter's to change", () => {
    const upgrade = ({ env }) => ({ env: Object.keys(env) });
    const v1 = from(
      closed({ env: { additionalProperties: string } }),
      { upgrade },
      closed({ env: { type: "array" } }),
    );
    expect(argsOf(v1, { env: { A: "1" } })).toEqual({ env: ["A"] });
  });

  test("in an opaque object that gains a declaration, they are the caller's to fix", () => {
    const v1 = from(
      closed({ meta: { type: "object" } }),
      { upgrade: same },
      closed({ meta: justA }),
    );
    expect(clashOf(v1, { meta: { a: 1 } })).toEqual(clash("meta.a"));
  });

  test("do not take the blame for a broken adapter", () => {
    expect(clashOf(from(justA, { upgrade: () => ({ a: 1 }) }, justA), { z: 1 })).toEqual([
      "adapter_error",
    ]);
  });
});

test("a chain of generated adapters is still checked at its end, and the step at fault is blamed", () => {
  const input = closed({ n: integer }, ["n"]);
  const broken = () => {
    throw new Error("Edited by hand.");
  };
  for (const upgrade of [({ n }) => ({ n: String(n) }), broken]) {
    const versions = chain(
      { input, upgrade, derived: true },
      { input, upgrade: same, derived: true },
      { input },
    );
    expect(versions[0].plainChain.upgrades).toHaveLength(2);
    const outcome = upgradeArguments(acceptArguments(versions[0], { n: 1 }), versions[2]);
    expect(outcome.failure.error).toBe("adapter_error");
    expect(outcome.failedStep).toEqual(step(1, 2));
  }
});
