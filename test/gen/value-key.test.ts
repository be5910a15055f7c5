import { Type } from "@sinclair/typebox";
import { expect, test } from "vitest";
import { z } from "zod";
import { valueKey } from "../../generator/load/value-key.js";

test("values that JSON would confuse have different keys, and the same each time", () => {
  const values = () => {
    const shared = {};
    const cycle = {};
    cycle.a = cycle;
    return [
      ...[0, -0, null, undefined, "0", "null", {}, [], [undefined], Array(1), { 0: undefined }].map(
        (a) => ({ a }),
      ),
      {},
      cycle,
      [1, 2],
      [12],
      [shared, shared],
      [{}, {}],
      { a: 1, b: 2 },
      { b: 2, a: 1 },
      Type.Any(),
      Type.Unknown(),
      Type.String(),
      Type.Optional(Type.String()),
      { type: "string" },
    ];
  };
  const keys = values().map(valueKey);
  expect(keys).not.toContain(undefined);
  expect(new Set(keys).size).toBe(keys.length);
  expect(values().map(valueKey)).toEqual(keys);
});

test.each([
  ["a function", () => 1],
  ["a Zod schema", z.string()],
  ["a date", new Date(0)],
  ["a getter", Object.defineProperty({}, "a", { enumerable: true, get: Math.random })],
  ["a hidden field", Object.defineProperty({}, "a", { value: 1 })],
  ["an inherited field", Object.create({ a: 1 })],
  ["a private symbol", { [Symbol("a")]: 1 }],
  ["NaN", NaN],
  ["very deep nesting", JSON.parse("[".repeat(1000) + "]".repeat(1000))],
])("a value that holds %s has no key", (_, value) => {
  expect(valueKey({ value })).toBeUndefined();
});
