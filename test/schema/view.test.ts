import fc from "fast-check";
import { expect, test } from "vitest";
import { alternativesOf } from "../../generator/adapters/shapes.js";
import { compileValidator } from "../../generator/support/ajv.js";
import { fillDefaults } from "../../runtime/call/accept/defaults.js";
import { explain } from "../../runtime/call/explain/explain.js";
import { Input } from "../../runtime/call/input.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { fits } from "../../runtime/schema/faults.js";
import {
  fieldsOf,
  intersect,
  isClosed,
  Matcher,
  possibleTypes,
  shapeOf,
  typeOf,
} from "../../runtime/schema/view/index.js";
import {
  arraySchema,
  arrayValue,
  batch,
  objectSchemaOf,
  objectValue,
  schemaOf,
  valueOf,
} from "./arbitraries.js";

const settings = { seed: 11, numRuns: 100, endOnFailure: true };

test.each([
  ["objects", objectSchemaOf(1), objectValue],
  ["arrays", arraySchema, arrayValue],
  ["any schemas", schemaOf(1).filter((one) => !JSON.stringify(one).includes("$ref")), valueOf(1)],
])("the intersection of two %s accepts what ajv accepts under both", (_, schemas, value) => {
  const verdicts = new Set();
  fc.assert(
    fc.property(schemas, schemas, batch(value), (a, b, values) => {
      const [first, second] = [compileValidator(a), compileValidator(b)];
      const merged = intersect(a, b);
      for (const each of values) {
        const verdict = first(each) && second(each);
        verdicts.add(verdict);
        expect(fits(merged, each, {}), JSON.stringify({ a, b, merged, each })).toBe(verdict);
      }
    }),
    settings,
  );
  expect(verdicts.size).toBe(2);
});

test("what the view says of an object holds for every value that ajv accepts", () => {
  const seen = { closed: 0, open: 0, refused: 0 };
  fc.assert(
    fc.property(objectSchemaOf(1), batch(objectValue), (root, values) => {
      const accepts = compileValidator(root);
      for (const value of values) {
        const about = JSON.stringify({ root, value });
        const matcher = new Matcher(root);
        expect(matcher.faults(root, value).length === 0, about).toBe(accepts(value));
        if (!accepts(value)) {
          seen.refused += 1;
          continue;
        }
        expect(possibleTypes([root], root), about).toContain(typeOf(value));
        const shape = shapeOf(root).choose(value, matcher);
        seen[shape.isClosed ? "closed" : "open"] += 1;
        for (const [name, field] of Object.entries(value ?? {})) {
          expect(shape.names.has(name) || !shape.isClosed, about).toBe(true);
          expect(fits({ allOf: shape.field(name).parts }, field, root), about).toBe(true);
        }
      }
    }),
    settings,
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

test("an adapter's alternatives accept the values that ajv does, and name every declared field", () => {
  fc.assert(
    fc.property(objectSchemaOf(1), batch(objectValue), (root, values) => {
      const accepts = compileValidator(root);
      const alternatives = alternativesOf(root, root);
      for (const value of values) {
        const about = JSON.stringify({ root, alternatives, value });
        const fitting = alternatives.filter((one) => fits(one, value, root));
        expect(fitting.length > 0, about).toBe(accepts(value));
        const { names } = shapeOf(root);
        for (const one of fitting) {
          const declared = Object.keys(value ?? {}).filter(
            (name) => names.has(name) || isClosed(one),
          );
          expect([...fieldsOf(one).keys()], about).toEqual(expect.arrayContaining(declared));
        }
      }
    }),
    settings,
  );
});

// The defect would be a test that never ends: trying each branch afresh doubles the work at each level.
test.each(["anyOf", "oneOf", "allOf"])(
  "a recursive %s is checked, filled in and explained 60 levels deep",
  (keyword) => {
    const node = (leaf) => ({
      type: "object",
      properties: { next: { $ref: "#/$defs/Node" }, leaf, size: { default: 1 } },
    });
    const first = keyword === "allOf" ? { type: "number" } : { type: "string" };
    const root = {
      $ref: "#/$defs/Node",
      $defs: { Node: { [keyword]: [node(first), node({ type: "integer" })] } },
    };
    const nest = (leaf, more = {}) =>
      Array.from({ length: 60 }).reduce((next) => ({ next, leaf: 1, ...more }), { leaf, ...more });
    const acceptsInput = (value) => fits(root, value, root);
    const input = new Input({ input: root }, { hash: "", contract: "", acceptsInput });

    expect([acceptsInput(nest(1)), acceptsInput(nest(true))]).toEqual([true, false]);
    expect(fillDefaults(input, nest(1) as JsonObject, false)).toEqual(nest(1, { size: 1 }));
    expect(explain(input.shape, nest(true) as JsonObject)[0].path).toEqual([
      ...Array(60).fill("next"),
      "leaf",
    ]);
  },
);

test("unions that each refer twice to the next are not followed down every path", () => {
  const ref = (level) => ({ $ref: `#/$defs/${level}` });
  const levels = Array.from({ length: 40 }, (_, at) => [at, { anyOf: [ref(at + 1), ref(at + 1)] }]);
  const root = {
    properties: { x: ref(0) },
    $defs: { ...Object.fromEntries(levels), 40: { type: "integer", default: 1 } },
  };
  expect(shapeOf(root).defaults).toEqual([{ name: "x", value: 1 }]);
  expect(fits(root, { x: "1" }, root)).toBe(false);
  expect(explain(shapeOf(root), { x: "1" })).toMatchObject([{ path: ["x"] }]);
});
