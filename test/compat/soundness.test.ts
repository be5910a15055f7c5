import fc from "fast-check";
import { expect, test } from "vitest";
import { areDisjoint, isSubset } from "../../generator/analysis/prove.js";
import { whole } from "../../generator/analysis/prover/prepare.js";
import { implies } from "../../generator/analysis/prover/patterns.js";
import { compileValidator } from "../../generator/support/ajv.js";
import { sampleValues } from "../../generator/analysis/samples/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { isTrueWitness, plainAjv } from "./oracle.js";
import { compareInputs, compareOutputs, holding } from "./schemas.js";

const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 150) };

// Few names and small numbers, so that schemas and values often meet.
const name = fc.constantFrom("a", "b", "c");
const small = fc.integer({ min: 0, max: 3 });
const SCALARS = [
  null,
  true,
  false,
  -1,
  0,
  0.5,
  1,
  1.5,
  2,
  3,
  4,
  6,
  "",
  "a",
  "b",
  "ab",
  "1",
  "abab",
];
const scalar = fc.constantFrom(...SCALARS);
const some = (type, keywords) =>
  fc.record(
    { type: fc.constant(type), ...keywords },
    { requiredKeys: ["type"], noNullPrototype: true },
  );
const only = (keywords) => fc.record(keywords, { noNullPrototype: true });
const rarely = (arbitrary) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, { arbitrary, weight: 1 });
const names = fc.uniqueArray(name, { maxLength: 2 });

const leaf = fc.oneof(
  only({ enum: fc.uniqueArray(scalar, { minLength: 1, maxLength: 3 }) }),
  only({
    type: fc.uniqueArray(fc.constantFrom("string", "integer", "number", "null", "boolean"), {
      minLength: 1,
      maxLength: 3,
    }),
  }),
  some("integer", {
    minimum: small,
    exclusiveMaximum: small,
    multipleOf: rarely(fc.constantFrom(2, 3)),
  }),
  some("number", { exclusiveMinimum: small, maximum: small, multipleOf: rarely(fc.constant(0.5)) }),
  some("string", {
    minLength: small,
    maxLength: small,
    pattern: rarely(fc.constantFrom("^a", "b$", "^[ab]+$", "^(ab)*$")),
  }),
  fc.constantFrom({}, { required: ["a"] }, { minimum: 1 }),
);

const fields = fc.dictionary(name, leaf, { maxKeys: 2, noNullPrototype: true });
const plainObject = some("object", { properties: fields, required: names });
const looselyTagged = some("object", {
  properties: only({ a: only({ const: fc.constantFrom("a", "b") }), b: leaf }),
  required: names,
});

function nested(depth) {
  if (depth === 0) return leaf;
  const inner = nested(depth - 1);
  const child = fc.oneof(
    { arbitrary: inner, weight: 8 },
    { arbitrary: fc.constant({ $ref: "#/$defs/Self" }), weight: 1 },
  );
  const few = fc.array(inner, { minLength: 2, maxLength: 3 });
  const object = some("object", {
    properties: fc.dictionary(name, child, { noNullPrototype: true }),
    required: names,
    additionalProperties: fc.oneof(fc.constant(false), leaf),
    patternProperties: rarely(only({ "^[ab]": leaf })),
    propertyNames: rarely(fc.constantFrom({ enum: ["a", "b"] }, { pattern: "^[bc]" })),
    dependentRequired: rarely(only({ a: names })),
    dependentSchemas: rarely(only({ b: inner })),
    minProperties: rarely(small),
    maxProperties: rarely(small),
  });
  const array = some("array", {
    items: child,
    prefixItems: rarely(fc.array(leaf, { minLength: 1, maxLength: 2 })),
    minItems: rarely(small),
    maxItems: rarely(small),
    uniqueItems: rarely(fc.constant(true)),
    contains: rarely(leaf),
  });
  const condition = only(
    Object.fromEntries(["if", "then", "else"].map((keyword) => [keyword, inner])),
  );
  return fc.oneof(
    inner,
    object,
    object,
    array,
    only({ anyOf: few }),
    only({ oneOf: few }),
    only({ anyOf: fc.array(looselyTagged, { minLength: 2, maxLength: 3 }) }),
    only({
      oneOf: fc.array(plainObject, { minLength: 1, maxLength: 3 }),
      properties: fields,
      unevaluatedProperties: fc.constant(false),
    }),
    only({ allOf: few }),
    only({ not: inner }),
    condition,
  );
}

const schema = nested(2).map((drawn) => JSON.parse(JSON.stringify(drawn)));
const rooted = (body) => ({ $ref: "#/$defs/Self", $defs: { Self: body } });

/** Every place in a schema that holds a schema. */
function slots(node, path: unknown[] = []) {
  if (typeof node !== "object") return [];
  const below = Object.entries(node).flatMap(([keyword, value]) => {
    if (/^(items|contains|not|if|then|else|additionalProperties)$/.test(keyword))
      return slots(value, [...path, keyword]);
    if (!/^(properties|patternProperties|dependentSchemas|prefixItems|...Of|anyOf)$/.test(keyword))
      return [];
    return Object.entries(value).flatMap(([key, child]) => slots(child, [...path, keyword, key]));
  });
  return [path, ...below];
}

const EDITS = [
  (_node, other) => other,
  (node, other) => ({ ...node, ...other }),
  (node, other) => ({ anyOf: [node, other] }),
  (node, other) => ({ oneOf: [other, node] }),
  (node, other) => ({ anyOf: [{ allOf: [node, other] }, { allOf: [node, { not: other }] }] }),
  (node, other) => ({ ...node, properties: { ...node.properties, c: other } }),
  (node, _other, pick) =>
    Object.fromEntries(Object.entries(node).filter((_, index, all) => index !== pick % all.length)),
  (node, _other, pick) =>
    Object.fromEntries(
      Object.entries(node).map(([key, value]) => [
        key,
        typeof value === "number" && key !== "multipleOf"
          ? Math.abs(value + (pick % 3) - 1)
          : value,
      ]),
    ),
];

const step = fc
  .tuple(schema, fc.nat(), fc.constantFrom(...EDITS), nested(1), fc.nat())
  .map(([older, where, edit, other, pick]) => {
    const holder = { newer: structuredClone(older) };
    const places = slots(older, ["newer"]);
    const path = places[where % places.length];
    const parent = path.slice(0, -1).reduce((node, key) => node[key], holder);
    parent[path.at(-1)] = JSON.parse(JSON.stringify(edit(parent[path.at(-1)], other, pick)));
    return [rooted(older), rooted(holder.newer)];
  });

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom("a", "b", "c", "d"), tie("value"), { noNullPrototype: true }),
  ),
}));
const VALUES = [...SCALARS, ...fc.sample(value, { seed: 1, numRuns: 1500 })];

test("a step that is called safe loses no value, and every witness is true", () => {
  const verdicts = { safe: 0, witnessed: 0, unproved: 0 };
  fc.assert(
    fc.property(step, ([a, b]) => {
      const [older, newer] = [holding(a), holding(b)];
      const [fitsOlder, fitsNewer] = [plainAjv(older), plainAjv(newer)];
      const samples = sampleValues(modernise(older)).map((sample) => sample.value);
      expect(samples.filter((sample) => !fitsOlder(sample))).toEqual([]);
      const wrapped = VALUES.map((x) => ({ x }));
      const lost = [...samples, ...wrapped]
        .filter((one) => fitsOlder(one) && !fitsNewer(one))
        .slice(0, 1);

      const calls = compareInputs(older, newer);
      if (calls.impact !== "breaking")
        expect(samples.filter((sample) => !fitsNewer(sample))).toEqual([]);
      // Results may hold undeclared fields, so for them any value at all is a test.
      const results = compareOutputs(newer, older);
      if (results.impact !== "breaking") expect(lost).toEqual([]);
      if (isSubset(whole(modernise(older)), whole(modernise(newer)))) expect(lost).toEqual([]);
      if (areDisjoint(modernise(older), modernise(newer)))
        expect([...samples, ...wrapped].filter((one) => fitsOlder(one) && fitsNewer(one))).toEqual(
          [],
        );

      const findings = [...calls.findings, ...results.findings].filter(
        (finding) => "witness" in finding,
      );
      for (const finding of findings) {
        expect(
          isTrueWitness(finding, { input: older, output: newer }, { input: newer, output: older }),
        ).toBe(true);
      }
      const isUnproved = calls.findings
        .filter(({ impact }) => impact === "breaking")
        .every(({ unproved }) => unproved);
      verdicts[calls.impact === "breaking" ? (isUnproved ? "unproved" : "witnessed") : "safe"] += 1;
    }),
    SETTINGS,
  );
  // The property would also hold if everything were called breaking.
  expect(verdicts.safe).toBeGreaterThan(SETTINGS.numRuns / 3);
  expect(verdicts.witnessed).toBeGreaterThan(SETTINGS.numRuns / 10);
  expect(verdicts.unproved).toBeLessThan(SETTINGS.numRuns / 20);
});

test("gen's validators give plain ajv's verdicts, through references and unions too", () => {
  fc.assert(
    fc.property(schema, (drawn) => {
      const holder = holding(rooted(drawn));
      const [ours, theirs] = [compileValidator(modernise(holder)), plainAjv(holder)];
      const samples = sampleValues(modernise(holder)).map((sample) => sample.value);
      const values = [...samples, ...VALUES.map((x) => ({ x }))];
      expect(values.filter((one) => ours(one) !== theirs(one)).slice(0, 1)).toEqual([]);
    }),
    SETTINGS,
  );
});

test("one pattern implies another exactly when RegExp finds no text between them", () => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc
      .array(tie("piece"), { minLength: 1, maxLength: 3 })
      .map((pieces) => pieces.join("")),
    piece: fc.oneof(
      fc.constantFrom("^", "$", "|"),
      fc
        .tuple(tie("atom"), fc.constantFrom("", "", "*", "+?", "?", "{2}", "{1,2}", "{2,}"))
        .map((parts) => parts.join("")),
    ),
    atom: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("a", "b", ".", "[^a]", "[a-b]", "\\s", "\\W", "\\u00e9", "😀"),
      tie("pattern").map((inner) => `(${String(inner)})`),
    ),
  }));
  const longer = (texts) =>
    texts.flatMap((text) => ["a", "b", "\n", "é", "😀"].map((next) => text + next));
  const texts = [0, 1, 2, 3].reduce((all) => ["", ...longer(all)], [""]);
  let proofs = 0;
  fc.assert(
    fc.property(pattern, pattern, fc.boolean(), (first, second, anchored) => {
      const [given, wanted] = [first, second].map((source) =>
        anchored ? `^(?:${source})$` : source,
      );
      const [fitsGiven, fitsWanted] = [new RegExp(given, "u"), new RegExp(wanted, "u")];
      const isBetween = (text) => fitsGiven.test(text) && !fitsWanted.test(text);
      const { proved, counterexample } = implies([given], { least: 0, most: Infinity }, wanted);
      proofs += Number(proved);
      expect(proved ? !texts.some(isBetween) : isBetween(counterexample)).toBe(true);
    }),
    SETTINGS,
  );
  expect(proofs).toBeGreaterThan(SETTINGS.numRuns / 10);
});
