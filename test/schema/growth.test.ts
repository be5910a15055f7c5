/* oxlint-disable unicorn/no-thenable -- `then` is a JSON Schema keyword. */
// Work is counted, in reads of the value and bytes of code, and never timed.
import { expect, test } from "vitest";
import { compileValidator, ValidatorSource } from "../../generator/support/ajv.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, make) => Object.fromEntries(times(count, (at) => [`n${at}`, make(at)]));
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const self = ref("Node");
const holding = (child, more = {}) => ({ properties: { child, ...more } });

/** The verdict on the value that `build` makes. It throws once the watched parts are read too often. */
function verdictWithin(mostReads, schema, build) {
  let reads = 0;
  const count = (trap) => (target, key) => {
    if (++reads > mostReads) throw new Error(`More than ${mostReads} reads.`);
    return Reflect[trap](target, key);
  };
  const watched = (part) => new Proxy(part, { get: count("get"), ownKeys: count("ownKeys") });
  return compileValidator(schema)(build(watched));
}

const leaves = ["string", "number"].map((type) => holding(self, { leaf: { type } }));

test.each([
  ["anyOf", { anyOf: leaves }],
  ["oneOf", { oneOf: leaves }],
  ["allOf", { allOf: [holding(self), leaves[1]] }],
  ["if", { if: leaves[0], else: leaves[1] }],
  ["not", { ...leaves[1], not: leaves[0] }],
  ["patternProperties", { ...leaves[1], patternProperties: { "^c": self } }],
  ["dependentSchemas", { ...leaves[1], dependentSchemas: { leaf: holding(self) } }],
  ["unevaluatedProperties", { anyOf: leaves, unevaluatedProperties: false }],
])("recursion that forks at %s is linear", (_, Node) => {
  const schema = { ...self, $defs: { Node } };
  const tree = (leaf) => (watched) =>
    times(60, () => 0).reduce((child) => watched({ child, leaf: 1 }), { leaf });
  expect(verdictWithin(10_000, schema, tree(1))).toBe(true);
  expect(verdictWithin(10_000, schema, tree(null))).toBe(false);
});

test.each([
  { items: self, contains: self },
  { contains: self, unevaluatedItems: false },
])("recursion that forks in a list is linear (%#)", (Node) => {
  const nested = (watched) => times(60, () => 0).reduce((item) => watched([item]), 1);
  expect(verdictWithin(10_000, { ...self, $defs: { Node } }, nested)).toBe(true);
});

test("definitions that double at each level are linear", () => {
  const twice = (at) => ({ allOf: [ref(`n${at + 1}`), ref(`n${at + 1}`)] });
  const $defs = { ...named(60, twice), n60: holding({ type: "string" }) };
  const schema = { ...ref("n0"), unevaluatedProperties: false, $defs };
  expect(verdictWithin(5000, schema, (watched) => watched({ child: "" }))).toBe(true);
});

test("unions nested under unevaluatedProperties are not checked twice at each level", () => {
  const wrap = (inner) => ({ anyOf: [inner], unevaluatedProperties: false });
  const schema = times(50, () => 0).reduce(wrap, holding({ type: "string" }));
  expect(verdictWithin(5000, schema, (watched) => watched({ child: "" }))).toBe(true);
});

test("a plain tree pays nothing for remembering verdicts", () => {
  const source = new ValidatorSource();
  const Node = holding({ anyOf: [self, { type: "null" }] }, { others: { items: self } });
  source.add({ ...self, $defs: { Node } });
  expect(source.code).not.toContain("remembered");
});

test("a verdict is not remembered once the value may have changed", () => {
  const accepts = compileValidator({ ...self, $defs: { Node: { oneOf: leaves } } });
  const innermost: { leaf: unknown } = { leaf: 1 };
  const tree = times(30, () => 0).reduce((child) => ({ child, leaf: 1 }), innermost);
  expect(accepts(tree)).toBe(true);
  innermost.leaf = null;
  expect(accepts(tree)).toBe(false);
});

test.each([{ uniqueItems: true }, { not: { enum: [[1], [2]] } }])(
  "a long list is not read again at each level above it (%j)",
  (keywords) => {
    const schema = { ...self, $defs: { Node: { ...keywords, prefixItems: [self] } } };
    const nested = (watched) =>
      times(60, () => 0).reduce((inner) => [inner, []], watched(times(20_000, (at) => at)));
    expect(verdictWithin(100_000, schema, nested)).toBe(true);
  },
);

const tagged = (at) => ({ properties: { n0: { const: at } }, required: ["n0"] });

test.each([
  ["fields", 1000, (count) => ({ properties: named(count, (at) => ({ maximum: 50 + at })) })],
  ["enum values", 20_000, (count) => ({ properties: { n0: { enum: times(count, (at) => at) } } })],
  [
    "literals",
    5000,
    (count) => ({ properties: { n0: { oneOf: times(count, (at) => ({ const: at })) } } }),
  ],
  [
    "composed branches",
    200,
    (count) => ({ oneOf: times(count, (at) => ({ allOf: [tagged(at)] })) }),
  ],
  ["branches", 200, (count) => ({ oneOf: times(count, tagged), unevaluatedProperties: false })],
  [
    "conditions",
    200,
    (count) => ({
      allOf: times(count, (at) => ({ if: tagged(at), then: { maxProperties: at + 1 } })),
      properties: { n0: { maximum: 50 } },
    }),
  ],
])("many %s cost code in proportion, and a call nothing", (_, count, schemaOf) => {
  const [small, large] = [count / 10, count].map((size) => {
    const source = new ValidatorSource();
    source.add(schemaOf(size));
    return source.code.length;
  });
  // Ten times as many, and each name is a digit longer.
  expect(large).toBeLessThan(13 * small);
  expect(verdictWithin(20, schemaOf(count), (watched) => watched({ n0: 49 }))).toBe(true);
  expect(verdictWithin(20, schemaOf(count), (watched) => watched({ n0: 1e6 }))).toBe(false);
});
