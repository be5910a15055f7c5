import fc from "fast-check";
import { expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { Failed } from "../../runtime/call/index.js";
import { explain } from "../../runtime/call/explain/explain.js";
import { shapeOf } from "../../runtime/schema/view/index.js";
import { fits } from "../../runtime/schema/faults.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { batch, fields, schemaOf, valueOf } from "../schema/arbitraries.js";
import { chain, closed, integer, open, prepare, string } from "./support.js";

const numRuns = 200;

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
