/* oxlint-disable unicorn/no-thenable -- `then` is a JSON Schema keyword. */
import { fullFormats } from "ajv-formats/dist/formats.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { fitsFormat } from "../../runtime/schema/primitives.js";
import { evaluate } from "./oracle.js";

const name = fc.constantFrom("a", "b", "ab", "kind", "kind", "constructor");
const scalar = fc.constantFrom(0, 1, 1.5, "a", "b", null, true);
const few = { maxLength: 3 };
const byName = (member) => fc.dictionary(name, member, { maxKeys: 3, noNullPrototype: true });

const valueOf = (depth) =>
  depth === 0
    ? scalar
    : fc.oneof(scalar, fc.array(valueOf(depth - 1), few), byName(valueOf(depth - 1)));

/** `refs` may stand in place here. Below a field or an item, any definition may. */
function schemaOf(depth, refs) {
  const leaves = [
    fc.constantFrom(true, {}, false),
    fc.record({
      type: fc.constantFrom("string", "integer", "object", "array", ["null", "number"]),
    }),
    fc.record({ const: scalar }),
    fc.record(
      { enum: fc.array(valueOf(1), few), type: fc.constant("string") },
      { requiredKeys: ["enum"] },
    ),
    fc.record({ properties: fc.record({ kind: fc.record({ const: scalar }) }) }),
    ...refs.map((ref) => fc.constant({ $ref: `#/$defs/${ref}` })),
  ];
  if (depth === 0) return fc.oneof(...leaves);
  const [same, inner] = [schemaOf(depth - 1, refs), schemaOf(depth - 1, ["A", "B"])];
  const conditional = fc.record({ if: schemaOf(0, refs), then: same });
  const parts = fc.oneof(
    { weight: 4, arbitrary: fc.array(same, { minLength: 1, ...few }) },
    fc.array(fc.oneof(schemaOf(0, refs), conditional), { minLength: 9, maxLength: 9 }),
  );
  const rest = fc.oneof(fc.constant(false), inner);
  const groups = [
    { properties: byName(inner) },
    { required: fc.array(name, { maxLength: 1 }) },
    { patternProperties: fc.record({ "^a": inner }) },
    { additionalProperties: inner },
    { propertyNames: inner },
    { dependentRequired: byName(fc.array(name, few)) },
    { dependentSchemas: byName(same) },
    { prefixItems: fc.array(inner, { minLength: 1, maxLength: 2 }) },
    { items: inner },
    { uniqueItems: fc.constant(true) },
    { contains: inner, minContains: fc.nat(1), maxContains: fc.nat(3) },
    { allOf: parts },
    { anyOf: parts },
    { oneOf: parts },
    { not: same },
    { if: same },
    { if: same, then: same, else: same },
    { unevaluatedProperties: rest },
    { unevaluatedItems: rest },
    { unevaluatedProperties: rest, unevaluatedItems: rest },
  ].map((group) => fc.record(group));
  return fc
    .tuple(fc.oneof(fc.constant({}), ...leaves), fc.array(fc.oneof(...groups), few))
    .map(([leaf, chosen]) => Object.assign({}, leaf, ...chosen));
}

test("a validator gives the specification's verdict", () => {
  const $defs = fc.record({ A: schemaOf(1, ["B"]), B: schemaOf(1, []) });
  const values = fc.array(valueOf(2), { minLength: 30, maxLength: 30 });
  const verdicts = { true: 0, false: 0 };
  const property = fc.property(schemaOf(2, ["A", "B"]), $defs, values, (body, $defs, sent) => {
    const [schema, tried] = JSON.parse(JSON.stringify([{ ...body, $defs }, sent]));
    const expected = tried.map((value) => evaluate(schema, value, schema) !== undefined);
    expect(tried.map(compileValidator(schema))).toEqual(expected);
    for (const verdict of expected) verdicts[verdict] += 1;
  });
  fc.assert(property, { seed: 11, numRuns: 250 });
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1000);
});

test.each([
  ["url", ["http://", "a", "ab.cd", ":", "@", "/", " ", "80", "-"], "http://"],
  ["byte", ["AAAA", "A", "+/", "=", "\n", "!"], ""],
])("the format %s has the verdicts of ajv-formats", (format, pieces, start) => {
  const check = fullFormats[format];
  const texts = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 5 }), {
    seed: 11,
    numRuns: 3000,
  });
  const sent = texts.map((text) => start + text.join(""));
  const expected = sent.map((text) => (check instanceof RegExp ? check.test(text) : check(text)));
  expect(sent.map((text) => fitsFormat(text, format))).toEqual(expected);
  expect(expected).toContain(true);
});

test("a long text is checked against a format", () => {
  expect(fitsFormat(`http://example.com/${":".repeat(1e6)}`, "url")).toBe(true);
  expect(fitsFormat("AAAA".repeat(4e6), "byte")).toBe(true);
});
