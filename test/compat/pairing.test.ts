// The changelog and the adapter pair the branches of a union in the same way.
import { expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { renamed, renamedValues } from "../../runtime/core/changes.js";
import { build, integer, object, text, union } from "../adapters/harness.js";

const tagged = (tag, fields, key = "kind") => object({ [key]: { const: tag }, ...fields });
const holding = (...branches) => object({ u: union(...branches) });
const [circle, square] = [tagged("circle", { size: integer }), tagged("square", { size: text })];

const CASES = [
  {
    name: "tag values that are renamed",
    older: [circle, square],
    newer: [tagged("box", { size: text }), tagged("round", { size: integer })],
    changes: [renamedValues("u.kind", { circle: "round", square: "box" })],
    rules: ["values-renamed", "order-changed"],
    call: [
      { kind: "circle", size: 1 },
      { kind: "round", size: 1 },
    ],
  },
  {
    name: "tag values that are swapped",
    older: [circle, square],
    newer: [tagged("square", { size: integer }), tagged("circle", { size: text })],
    changes: [renamedValues("u.kind", { circle: "square", square: "circle" })],
    rules: ["values-renamed"],
    call: [
      { kind: "circle", size: 1 },
      { kind: "square", size: 1 },
    ],
  },
  {
    name: "a tag that is renamed while the branches change places",
    older: [circle, square],
    newer: [tagged("square", { size: text }, "type"), tagged("circle", { size: integer }, "type")],
    changes: [renamed("u.kind", "u.type")],
    rules: ["field-renamed", "order-changed"],
    call: [
      { kind: "square", size: "s" },
      { type: "square", size: "s" },
    ],
  },
  {
    name: "branches with no tag, whose only fields are renamed",
    older: [object({ id: integer }), object({ name: text })],
    newer: [object({ login: text }), object({ number: integer })],
    changes: [renamed("u.id", "u.number"), renamed("u.name", "u.login")],
    rules: ["field-renamed", "field-renamed", "order-changed"],
    call: [{ id: 1 }, { number: 1 }],
  },
  {
    name: "a renamed field that narrows in the second branch only",
    older: [circle, square],
    newer: [
      tagged("circle", { width: integer }),
      tagged("square", { width: { ...text, maxLength: 3 } }),
    ],
    changes: [renamed("u.size", "u.width")],
    rules: ["field-renamed", "length-narrowed"],
    call: [
      { kind: "circle", size: 1 },
      { kind: "circle", width: 1 },
    ],
    todos: 1,
  },
  {
    name: "a branch that is gone, beside one with the same fields",
    older: [circle, tagged("ring", { size: integer })],
    newer: [circle],
    changes: [],
    rules: ["union-narrowed"],
    call: [
      { kind: "circle", size: 1 },
      { kind: "circle", size: 1 },
    ],
    todos: 1,
  },
];

const built = await build(
  CASES.map(({ older, newer, changes }) => [
    { input: holding(...older) },
    { input: holding(...newer), changes },
  ]),
);

test.each(CASES.map((one, index) => ({ ...one, ...built[index], expected: one })))(
  "the changelog and the adapter agree on $name",
  ({
    expected: { older, newer, changes, rules, call, todos = 0 },
    adapter,
    upgrade,
    errors,
    todoErrors,
  }) => {
    const { findings } = compareContracts(
      { input: holding(...older) },
      { input: holding(...newer) },
      changes,
    );
    expect(findings.map(({ rule }) => rule)).toEqual(rules);
    expect(adapter.todos).toHaveLength(todos);
    expect(errors).toEqual(todoErrors);
    expect(upgrade({ u: call[0] })).toEqual({ u: call[1] });
  },
);
