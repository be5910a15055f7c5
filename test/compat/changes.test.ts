import { describe, expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { areDisjoint, isSubset } from "../../generator/analysis/prove.js";
import { likelyRenames } from "../../generator/analysis/diff/renames.js";
import { whole } from "../../generator/analysis/prover/prepare.js";
import { backfilled, dropped, renamed, renamedValues } from "../../runtime/core/changes.js";
import {
  boolean,
  brief,
  closed,
  compareInputs,
  compareOutputs,
  integer,
  list,
  number,
  open,
  string,
  tagged,
} from "./schemas.js";

describe("declared changes", () => {
  test.for([
    [
      "a rename",
      closed({ a: string }, ["a"]),
      closed({ b: string }, ["b"]),
      [renamed("a", "b")],
      ["field-renamed b"],
    ],
    [
      "a rename that also narrows",
      closed({ a: number }),
      closed({ b: integer }, ["b"]),
      [renamed("a", "b")],
      ["field-renamed b", "required-added b", "type-narrowed b"],
    ],
    [
      "a rename within a rename",
      closed({ a: list(closed({ x: string })) }),
      closed({ b: list(closed({ y: string })) }),
      [renamed("a[].x", "b[].y"), renamed("a", "b")],
      ["field-renamed b", "field-renamed b[].y"],
    ],
    [
      "a move into a new object",
      closed({ a: string }),
      closed({ more: closed({ a: string }) }),
      [renamed("a", "more.a")],
      ["field-renamed more.a", "field-added more"],
    ],
    [
      "a swap, which no schema shows",
      closed({ a: string, b: string }),
      closed({ a: string, b: string }),
      [renamed("a", "b"), renamed("b", "a")],
      ["field-renamed b", "field-renamed a"],
    ],
    [
      "renamed values",
      closed({ p: { enum: ["urgent", "low"] } }),
      closed({ p: { enum: ["high", "low"] } }),
      [renamedValues("p", { urgent: "high" })],
      ["values-renamed p"],
    ],
    [
      "renamed values and one more lost",
      closed({ p: { enum: ["urgent", "low"] } }),
      closed({ p: { enum: ["high"] } }),
      [renamedValues("p", { urgent: "high" })],
      ["values-renamed p", "enum-narrowed p"],
    ],
    [
      "a drop",
      open({ a: string }),
      open({ b: string }),
      [dropped("a")],
      ["field-removed a", "field-added b"],
    ],
  ])("%s reads as declared and stays breaking", ([, older, newer, changes, want]) => {
    const comparison = compareInputs(older, newer, changes);
    expect([comparison.impact, brief(comparison)]).toEqual(["breaking", want]);
    expect(comparison.findings.filter(({ suggestion }) => suggestion)).toEqual([]);
  });

  test("a backfill says what older calls get", () => {
    const { findings } = compareInputs(closed({}), closed({ p: string }, ["p"]), [
      backfilled("p", "medium"),
    ]);
    expect(findings).toMatchObject([
      {
        impact: "breaking",
        message: '"p" is new and required; older calls get "medium".',
        witness: {},
      },
    ]);
  });

  test.for([
    ["a new optional field", closed({}), string, ["field-backfilled p", "field-added p"]],
    [
      "one with another default",
      closed({}),
      { default: "high" },
      ["field-backfilled p", "field-added p"],
    ],
    ["one with that very default", closed({}), { default: "low" }, ["field-added p"]],
    ["an unchanged field", closed({ p: string }), string, ["field-backfilled p"]],
    ["a field that gets a default", closed({ p: {} }), { default: "high" }, ["default-added p"]],
  ])("a backfill breaks unless newer calls get the same: %s", ([, older, p, want]) => {
    expect(brief(compareInputs(older, closed({ p }), [backfilled("p", "low")]))).toEqual(want);
  });

  test("a renamed result field is one finding", () => {
    const comparison = compareOutputs(closed({ a: string }, ["a"]), closed({ b: string }, ["b"]), [
      renamed("a", "b", { side: "output" }),
    ]);
    expect(comparison.findings).toMatchObject([
      { rule: "field-renamed", side: "output", witness: { b: "b" } },
    ]);
  });
});

describe("aliases", () => {
  const aliases = [{ from: "body", to: "details" }];
  const v1 = { input: closed({ body: string }, ["body"]) };
  const v2 = { input: closed({ details: string }, ["details"]), aliases };

  test("an alias rename breaks no call, declared or only frozen in the contract", () => {
    for (const changes of [[], [renamed("body", "details", { alias: true })]]) {
      const comparison = compareContracts(v1, v2, changes);
      expect([comparison.impact, brief(comparison)]).toEqual([
        "behavioural",
        ["field-aliased details"],
      ]);
    }
  });

  test("dropping the alias does", () => {
    expect(compareContracts(v2, { input: v2.input }).findings).toMatchObject([
      { rule: "alias-removed", impact: "breaking", witness: { body: "body" } },
    ]);
  });

  test.for([
    ["required", closed({ body: string }), v2.input, "required-added"],
    [
      "a default",
      closed({ body: { default: 1 } }),
      closed({ details: { default: 2 } }),
      "default-changed",
    ],
    ["a first default", closed({ body: {} }), closed({ details: { default: 2 } }), "default-added"],
    ["a type", closed({ body: number }), closed({ details: integer }), "type-narrowed"],
  ])("an alias does not hide a change of %s", ([, older, newer, rule]) => {
    const { findings } = compareContracts({ input: older }, { input: newer, aliases });
    expect(findings.map((finding) => finding.rule)).toEqual([rule, "field-aliased"]);
  });

  test("a default that an alias keeps is no change", () => {
    const [older, newer] = ["body", "details"].map((name) => closed({ [name]: { default: 1 } }));
    const aliased = { input: newer, aliases };
    expect(brief(compareContracts({ input: older }, aliased))).toEqual(["field-aliased details"]);
    expect(brief(compareContracts(aliased, { input: newer }))).toEqual(["alias-removed body"]);
  });

  test("nor does one that both versions have", () => {
    const optional = { input: closed({ details: string }), aliases };
    expect(brief(compareContracts(optional, v2))).toEqual([
      "required-added details",
      "description-changed details",
    ]);
  });
});

describe("likely renames", () => {
  test.for([
    ["the only pair of one type", { a: string }, { b: string }, ["a b"]],
    ["not across types", { a: string }, { b: boolean }, []],
    [
      "by name, among several",
      { order_id: string, user_id: string },
      { userId: string, orderId: integer },
      ["order_id orderId", "user_id userId"],
    ],
    [
      "by description",
      { q: { ...string, description: "What to find." }, x: string },
      { text: { ...string, description: "What to find." }, y: string },
      ["q text"],
    ],
    ["not on a toss-up", { a: string }, { b: string, c: string }, []],
    [
      "at depth",
      { rows: list(closed({ a: string })) },
      { rows: list(closed({ b: string })) },
      ["rows[].a rows[].b"],
    ],
  ])("%s", ([, older, newer, want]) => {
    expect(
      likelyRenames(closed(older), closed(newer)).map(({ from, to }) => `${from} ${to}`),
    ).toEqual(want);
  });

  test("are suggested as a line to paste, and never assumed", () => {
    expect(compareInputs(open({ a: string }), open({ b: string })).findings).toMatchObject([
      { rule: "field-removed", impact: "breaking", suggestion: 'renamed("a", "b")' },
      { rule: "field-added" },
    ]);
  });
});

describe("proofs", () => {
  test.for([
    [
      "closed objects that require different fields",
      closed({ orderId: string }, ["orderId"]),
      closed({ order_id: string }, ["order_id"]),
      true,
    ],
    [
      "the same, open: a call may send both",
      open({ orderId: string }, ["orderId"]),
      open({ order_id: string }, ["order_id"]),
      false,
    ],
    [
      "the same, optional: a call may send neither",
      closed({ orderId: string }),
      closed({ order_id: string }),
      false,
    ],
    ["different tags", tagged("a"), { oneOf: [tagged("b"), tagged("c")] }, true],
    [
      "ranges that no integer shares",
      open({ n: { ...integer, exclusiveMaximum: 2 } }, ["n"]),
      open({ n: { exclusiveMinimum: 1 } }, ["n"]),
      true,
    ],
  ])("areDisjoint: %s", ([, a, b, want]) => {
    expect([areDisjoint(a, b), areDisjoint(b, a)]).toEqual([want, want]);
  });

  test("isSubset counts undeclared fields unless it is asked about a side", () => {
    const [one, two] = [whole(open({ a: string })), whole(open({ a: string, b: string }))];
    expect([isSubset(one, two), isSubset(one, two, "input"), isSubset(one, two, "output")]).toEqual(
      [false, true, false],
    );
    expect([isSubset(two, one), isSubset(two, one, "input"), isSubset(two, one, "output")]).toEqual(
      [true, false, true],
    );
  });

  test("isSubset follows each reference into its own root", () => {
    const part = (target) => ({
      schema: { $ref: "#/$defs/A" },
      root: { $defs: { A: list({ $ref: "#/$defs/B" }), B: target } },
    });
    expect([isSubset(part(integer), part(number)), isSubset(part(number), part(integer))]).toEqual([
      true,
      false,
    ]);
  });
});
