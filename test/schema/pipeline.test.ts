import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import { judgeCases } from "./verdicts.js";

const group = (description, schema, valid, invalid) => ({
  description,
  schema,
  tests: [
    ...valid.map((data) => ({ data, valid: true })),
    ...invalid.map((data) => ({ data, valid: false })),
  ],
});

const card = { properties: { card: { type: "string" } }, required: ["card"] };
const node = (type) => ({ properties: { child: { $ref: "#" }, leaf: { type } } });
const tree = (leaf) => Array.from({ length: 40 }).reduce((child) => ({ child, leaf: 1 }), { leaf });

test("what ajv alone misjudges is judged rightly, through import, gen and dispatch", async () => {
  const groups = [
    group(
      "contains evaluates only the items that it matches",
      { contains: { type: "string" }, unevaluatedItems: { const: 0 } },
      [["a", 0, "b"]],
      [["a", 1]],
    ),
    group(
      "contains evaluates items though none is needed",
      { contains: { type: "string" }, minContains: 0, unevaluatedItems: false },
      [[], ["a", "b"]],
      [["a", 1]],
    ),
    group(
      "items in a branch count only if the branch fits",
      { anyOf: [{ items: { type: "string" } }, true], unevaluatedItems: { type: "null" } },
      [["a", "b"], [null]],
      [["a", null]],
    ),
    group(
      "a lone if evaluates",
      { if: card, unevaluatedProperties: false },
      [{ card: "4" }, {}],
      [{ card: 4 }],
    ),
    group(
      "an if that fails evaluates nothing",
      { if: card, else: { properties: { iban: true } }, unevaluatedProperties: false },
      [{ card: "4" }, { iban: "DE" }],
      [
        { card: 4, iban: "DE" },
        { card: "4", iban: "DE" },
      ],
    ),
    group(
      "one item's fields do not count for the next",
      { items: { anyOf: [card, true], unevaluatedProperties: false } },
      [[{ card: "4" }, {}]],
      [[{ card: "4" }, { card: 4 }]],
    ),
    group(
      "an inherited name is not evaluated",
      { patternProperties: { "^x": true }, unevaluatedProperties: false },
      [{ x1: 1 }],
      [{ constructor: 1 }, JSON.parse('{"__proto__":1}')],
    ),
    group(
      "branches that differ in a leaf",
      { anyOf: [node("string"), node("number")] },
      [tree(1)],
      [tree(null)],
    ),
  ];
  expect(await judgeCases(groups)).toEqual({ refused: [], wrong: [] });
});

const nested = (depth) =>
  `${'{"type":"object","properties":{"a":'.repeat(depth)}{}${"}}".repeat(depth)}`;

test.each([300, 20_000])("a schema nested %i deep gets the limit's refusal", async (depth) => {
  const list = `[{ "name": "deep", "inputSchema": ${nested(depth)} }]`;
  const project = new Scratch({ "tools.json": list });
  const outcomes = [
    await project.cli("import", "tools.json"),
    await project.cli("diff", "tools.json", "tools.json"),
  ];
  project.tool("deep", `versions: { 1: { input: ${nested(depth)} } }`);
  outcomes.push(await project.cli("gen"), await project.cli("diff"));
  for (const { code, output } of outcomes) {
    expect(code).not.toBe(0);
    expect(output).toMatch(/nested more than \d+ levels deep/);
    expect(output).not.toContain("RangeError");
  }
});
