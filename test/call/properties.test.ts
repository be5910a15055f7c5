import fc from "fast-check";
import { expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { Failed } from "../../runtime/call/index.js";
import { explain } from "../../runtime/call/explain/explain.js";
import { shapeOf } from "../../runtime/schema/view/index.js";
import { fits } from "../../runtime/schema/faults.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { chain, closed, integer, open, prepare, string } from "./support.js";

const numRuns = 200;

// Few names and scalars, so that random values often meet random schemas.
const name = fc.constantFrom("a", "b", "c", "constructor", "__proto__");
const scalar = fc.constantFrom(
  null,
  true,
  0,
  1,
  2,
  1.5,
  -1,
  "",
  "a",
  "ab",
  "1",
  "true",
  "[]",
  "😀",
  "2020-01-01",
);
const fields = (field) => fc.array(fc.tuple(name, field), { maxLength: 3 }).map(Object.fromEntries);
const valueOf = (depth) =>
  depth === 0
    ? scalar
    : fc.oneof(scalar, fc.array(valueOf(depth - 1), { maxLength: 3 }), fields(valueOf(depth - 1)));
const small = fc.integer({ min: 0, max: 2 });
const type = fc.constantFrom("null", "boolean", "integer", "number", "string", "array", "object");
const keyword = (key, value) => value.map((each) => ({ [key]: each }));
const merged = (parts) =>
  fc.array(fc.oneof(...parts), { maxLength: 3 }).map((all) => Object.assign({}, ...all));

const leaves = [
  keyword("type", fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 }))),
  keyword("const", valueOf(1)),
  keyword("enum", fc.array(valueOf(1), { minLength: 1, maxLength: 3 })),
  keyword("required", fc.uniqueArray(name, { maxLength: 2 })),
  keyword("dependentRequired", fields(fc.uniqueArray(name, { maxLength: 1 }))),
  fc.constantFrom(
    { pattern: "^a" },
    { format: "date" },
    { multipleOf: 0.5 },
    { uniqueItems: true },
  ),
  fc
    .constantFrom(
      ...["Length", "Items", "Properties", "imum"].flatMap((end) => [`min${end}`, `max${end}`]),
      "exclusiveMinimum",
      "exclusiveMaximum",
    )
    .chain((key) => keyword(key, small)),
];

function schemaOf(depth) {
  if (depth === 0) return merged(leaves);
  const child = fc.oneof({ weight: 6, arbitrary: schemaOf(depth - 1) }, fc.boolean());
  const below = fc.oneof({ weight: 4, arbitrary: child }, fc.constant({ $ref: "#" }));
  const defaulted = fc
    .tuple(schemaOf(depth - 1), valueOf(1))
    .map(([field, value]) => ({ ...field, default: value }));
  const list = fc.array(child, { minLength: 1, maxLength: 3 });
  return merged([
    fc.oneof(...leaves),
    keyword("properties", fields(below)),
    keyword("properties", fields(defaulted)),
    keyword("patternProperties", keyword("^[ab]", below)),
    keyword("dependentSchemas", fields(child)),
    ...["additionalProperties", "items"].map((key) => keyword(key, below)),
    ...["anyOf", "oneOf", "allOf", "prefixItems"].map((key) => keyword(key, list)),
    fc.constantFrom("not", "contains", "propertyNames").chain((key) => keyword(key, child)),
    fc
      .tuple(child, child, child)
      .map((all) => Object.fromEntries(["if", "then", "else"].map((key, n) => [key, all[n]]))),
  ]);
}

const batch = (value) => fc.array(value, { minLength: 20, maxLength: 20 });

test("the interpreter and the explainer agree with ajv", () => {
  const verdicts = new Set();
  fc.assert(
    fc.property(schemaOf(2), batch(valueOf(2)), (written, values) => {
      const schema = modernise(written);
      const [accepts, shape] = [compileValidator(schema), shapeOf(schema)];
      for (const value of values) {
        const verdict = accepts(value);
        verdicts.add(verdict);
        const agreed = [fits(schema, value, schema), explain(shape, value).length === 0];
        expect(agreed, JSON.stringify({ schema, value })).toEqual([verdict, verdict]);
      }
    }),
    { seed: 4, numRuns, endOnFailure: true },
  );
  expect(verdicts.size).toBe(2);
});

test("under any schema, a valid call is served and stays valid, and none is changed", () => {
  fc.assert(
    fc.property(schemaOf(2), batch(fields(valueOf(2))), fc.boolean(), (input, values, lenient) => {
      const [v1, v2] = chain({ input, upgrade: (args) => args }, { input });
      for (const value of values) {
        const before = JSON.stringify(value);
        const outcome = prepare(v1, value, { lenient });
        const served = !(outcome instanceof Failed);
        const context = JSON.stringify({ input, value, lenient });
        if (served) expect(v2.compiled.acceptsInput(outcome.args), context).toBe(true);
        else
          expect([outcome.failure.error, v1.compiled.acceptsInput(value)], context).toEqual([
            "schema_mismatch",
            false,
          ]);
        expect(JSON.stringify(value)).toBe(before);
      }
    }),
    { seed: 4, numRuns, endOnFailure: true },
  );
});

test("for any text or value, nothing throws and only newest-version arguments come out", () => {
  const [v1, , v3] = chain(
    {
      input: open({ a: integer }),
      upgrade: ({ a }) => ({ b: a }),
      renames: [{ from: "a", to: "b" }],
    },
    { input: open({ b: integer }), upgrade: ({ b }) => ({ b: b?.toFixed() }) },
    { input: closed({ b: string, c: { type: "array", default: [] } }) },
  );
  const json = fc.oneof(fc.json(), fields(valueOf(2)).map(JSON.stringify));
  const raw = fc.oneof(
    fc.string({ unit: "binary" }),
    json,
    fc.tuple(json, fc.nat(20)).map(([text, end]) => text.slice(0, end)),
    fields(valueOf(1)),
    fc.anything({
      withBigInt: true,
      withDate: true,
      withMap: true,
      withNullPrototype: true,
      withSparseArray: true,
    }),
  );
  const seen = new Set();
  fc.assert(
    fc.property(raw, fc.boolean(), (sent, lenient) => {
      const outcome = prepare(v1, sent, { lenient });
      seen.add(outcome instanceof Failed ? outcome.failure.error : "ok");
      return outcome instanceof Failed || v3.compiled.acceptsInput(outcome.args);
    }),
    { seed: 4, numRuns: numRuns * 10 },
  );
  expect([...seen].map(String).toSorted()).toEqual([
    "arguments_truncated",
    "invalid_json",
    "ok",
    "schema_migration_failed",
    "schema_mismatch",
  ]);
});
