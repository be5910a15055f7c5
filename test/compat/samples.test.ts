import { expect, test } from "vitest";
import { sampleValues } from "../../generator/analysis/samples/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { plainAjv } from "./oracle.js";
import {
  boolean,
  closed,
  holding,
  integer,
  list,
  map,
  number,
  open,
  string,
  tagged,
} from "./schemas.js";

const samplesOf = (schema) => sampleValues(modernise(schema));
const named = (schema) =>
  Object.fromEntries(samplesOf(schema).map(({ name, value }) => [name, value]));
const self = { $ref: "#/$defs/Self" };
const recursive = (body) => ({ ...self, $defs: { Self: body } });

test("the least, the fullest, each enum value, branch and bound, always with these bytes", () => {
  const schema = closed(
    {
      id: { ...string, pattern: "^[A-Z]{2}-\\d{3}$" },
      state: { enum: ["open", "shut"], default: "open" },
      limit: { ...integer, exclusiveMinimum: 0, maximum: 50 },
      to: {
        oneOf: [
          tagged("user", { email: { ...string, format: "email" } }),
          tagged("team"),
          { type: "null" },
        ],
      },
      tags: list({ ...string, maxLength: 8 }, { maxItems: 3 }),
    },
    ["id"],
  );
  expect(samplesOf(schema).map(({ name, value }) => `${name} ${JSON.stringify(value)}`))
    .toMatchInlineSnapshot(`
    [
      "least {"id":"JN-037"}",
      "fullest {"id":"JN-037","state":"shut","limit":1,"to":{"kind":"user","email":"user2@example.com"},"tags":["tags[0]","tags[1]"]}",
      "state: "open" {"id":"JN-037","state":"open"}",
      "state: "shut" {"id":"JN-037","state":"shut"}",
      "limit: lowest {"id":"JN-037","limit":1}",
      "limit: highest {"id":"JN-037","limit":50}",
      "to: object with kind "user" {"id":"JN-037","to":{"kind":"user","email":"user2@example.com"}}",
      "to: object with kind "team" {"id":"JN-037","to":{"kind":"team"}}",
      "to: null {"id":"JN-037","to":null}",
      "tags: empty {"id":"JN-037","tags":[]}",
      "tags: longest {"id":"JN-037","tags":["tags[0]","tags[1]","tags[2]"]}",
      "to.kind: "user" {"id":"JN-037","to":{"kind":"user"}}",
      "tags[]: longest {"id":"JN-037","tags":["tags[0]x"]}",
    ]
  `);
});

test.for([
  ...[
    "date",
    "time",
    "date-time",
    "duration",
    "uri",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
    "regex",
    "json-pointer",
    "byte",
  ].map((format) => [format, { ...string, format }]),
  ["a pattern with a length", { ...string, pattern: "^[a-f0-9]+$", minLength: 40, maxLength: 40 }],
  [
    "a pattern with a format",
    { ...string, format: "email", pattern: "@acme\\.test$", examples: ["a@acme.test"] },
  ],
  ["two patterns", { ...string, allOf: [{ pattern: "^id_" }, { pattern: "_v\\d$" }] }],
  [
    "a pattern that backtracks",
    { ...string, pattern: "^([a-z]+-?)+\\d$", minLength: 60, maxLength: 200 },
  ],
  ["a look-ahead", { ...string, pattern: "^(?=.*\\d)(?=.*[A-Z])\\w{8,}$" }],
  ["a property escape", { ...string, pattern: "^\\p{Lu}\\p{L}+$" }],
  ["other scripts", { ...string, pattern: "^[一-龥]+$" }],
  ["a narrow open range", { ...number, exclusiveMinimum: 0, exclusiveMaximum: 0.001 }],
  ["negative multiples", { ...integer, multipleOf: 7, maximum: -100 }],
  ["overlapping oneOf", { oneOf: [integer, { ...number, minimum: 0 }] }],
  [
    "exactly one of two fields",
    open({ a: string, b: string }, [], { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
  ],
  [
    "dependentRequired",
    closed({ a: boolean, b: string, c: string }, ["a"], {
      dependentRequired: { a: ["b"], b: ["c"] },
    }),
  ],
  ["unique booleans", list(boolean, { uniqueItems: true, minItems: 2 })],
  [
    "unique numbers that fill their range",
    list({ ...integer, minimum: 1, maximum: 30 }, { uniqueItems: true, minItems: 30 }),
  ],
  [
    "unique objects",
    list(closed({ k: { enum: [1, 2, 3] } }, ["k"]), { uniqueItems: true, minItems: 3 }),
  ],
  ["contains", list(integer, { contains: { minimum: 100 }, minContains: 2 })],
  ["a tuple", { type: "array", prefixItems: [string, integer], items: false, minItems: 2 }],
  [
    "a map with named keys",
    map(integer, { propertyNames: { pattern: "^[A-Z]+$" }, minProperties: 3 }),
  ],
  ["recursion through a list", recursive(closed({ children: list(self) }, ["children"]))],
  [
    "recursion through null",
    recursive(closed({ next: { anyOf: [self, { type: "null" }] } }, ["next"])),
  ],
  [
    "recursion that its last branch ends",
    recursive({
      anyOf: [
        closed({ left: self, right: self }, ["left", "right"]),
        closed({ leaf: integer }, ["leaf"]),
      ],
    }),
  ],
  [
    "unevaluatedProperties",
    { anyOf: [open({ a: string }), open({ b: string })], unevaluatedProperties: false },
  ],
])("%s gets valid samples with unique names", ([, field]) => {
  const schema = holding(field);
  const samples = samplesOf(schema);
  expect(samples.length).toBeGreaterThan(0);
  expect(samples.filter(({ value }) => !plainAjv(schema)(value))).toEqual([]);
  expect(new Set(samples.map(({ name }) => name)).size).toBe(samples.length);
});

test.for([
  string,
  { ...string, maxLength: 2 },
  { ...string, format: "uuid" },
  { ...string, pattern: "^\\d{4}$" },
  integer,
  { ...integer, minimum: 1000 },
  { ...number, minimum: 0, maximum: 1 },
  boolean,
  { enum: ["x", "y"] },
])("two fields of %j differ, so that a swap shows", (field) => {
  const { least } = named(closed({ from_id: field, to_id: field }, ["from_id", "to_id"]));
  expect(least.from_id).not.toEqual(least.to_id);
});

test("a field named __proto__ is an ordinary field", () => {
  const { fullest } = named(closed(JSON.parse('{"__proto__":{"type":"string"}}')));
  expect(JSON.stringify(fullest)).toBe('{"__proto__":"__proto__"}');
});

test("a tool with no arguments is called with none", () => {
  expect(named({ type: "object" })).toEqual({ least: {} });
});

test("a schema that nothing fits has no samples", () => {
  expect(samplesOf(holding(recursive(closed({ next: self }, ["next"]))))).toEqual([]);
  expect(samplesOf(holding({ ...integer, minimum: 2, maximum: 1 }))).toEqual([]);
});

test("count and size are bounded, and a long enum leaves room for other fields", () => {
  const samples = samplesOf(
    closed({
      code: { enum: Array.from({ length: 500 }, (_, index) => `c${index}`) },
      text: { ...string, maxLength: 1e9 },
      rows: list(list(list(string, { maxItems: 30 }), { minItems: 30 }), { maxItems: 30 }),
      id: { ...integer, maximum: 2 ** 63 },
      last: boolean,
    }),
  );
  expect(samples).toHaveLength(100);
  expect(Math.max(...samples.map(({ value }) => JSON.stringify(value).length))).toBeLessThanOrEqual(
    16_000,
  );
  expect(samples.map(({ name }) => name)).toContain("last: false");
  expect(samples.map(({ name }) => name)).not.toContain("id: highest");
});
