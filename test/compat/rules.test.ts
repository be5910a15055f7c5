import { describe, expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { isTrueWitness } from "./oracle.js";
import {
  boolean,
  brief,
  closed,
  compareInputs,
  compareOutputs,
  holding,
  integer,
  list,
  map,
  number,
  open,
  string,
  tagged,
} from "./schemas.js";

const tree = (value, more = {}) => ({
  $ref: "#/$defs/Tree",
  $defs: { Tree: closed({ value, children: list({ $ref: "#/$defs/Tree" }), ...more }, ["value"]) },
});
const ab = { a: string, b: string };
const whenA = (consequence) => ({
  if: { not: { properties: { a: { const: "x" } }, required: ["a"] } },
  else: consequence,
});

// Each newer schema accepts strictly fewer values. The rule is the one for that direction.
const NARROWINGS = [
  ["null goes", { type: ["string", "null"] }, string, "type-narrowed x"],
  ["fractions go", number, integer, "type-narrowed x"],
  ["anything becomes a string", {}, string, "type-narrowed x"],
  ["an enum loses a value", { enum: ["a", "b", 1] }, { enum: ["a", "b"] }, "enum-narrowed x"],
  ["text becomes an enum", string, { anyOf: [{ const: "a" }, { const: "b" }] }, "enum-narrowed x"],
  ["a boolean becomes true", boolean, { const: true }, "enum-narrowed x"],
  [
    "a range gets a hole",
    { ...integer, minimum: 1, maximum: 4 },
    { enum: [1, 2, 4] },
    "enum-narrowed x",
  ],
  ["a minimum rises", { ...number, minimum: 0 }, { ...number, minimum: 0.001 }, "range-narrowed x"],
  [
    "a bound becomes exclusive",
    { ...number, maximum: 10 },
    { ...number, exclusiveMaximum: 10 },
    "range-narrowed x",
  ],
  ["int32 is asked for", integer, { ...integer, format: "int32", minimum: 0 }, "range-narrowed x"],
  [
    "safe integers are asked for",
    integer,
    { ...integer, maximum: Number.MAX_SAFE_INTEGER },
    "range-narrowed x",
  ],
  [
    "multipleOf doubles",
    { ...integer, multipleOf: 2 },
    { ...integer, multipleOf: 4 },
    "multiple-narrowed x",
  ],
  [
    "text gets shorter",
    { ...string, maxLength: 5000 },
    { ...string, maxLength: 4999 },
    "length-narrowed x",
  ],
  ["a list may not be empty", list(string), list(string, { minItems: 1 }), "length-narrowed x"],
  ["a map gets smaller", map(string), map(string, { maxProperties: 2 }), "length-narrowed x"],
  ["a pattern is added", string, { ...string, pattern: "^[^~]*$" }, "pattern-narrowed x"],
  [
    "a pattern loses a character",
    { ...string, pattern: "^[a-z_]+\\d{2,}$" },
    { ...string, pattern: "^[a-z]+[0-9]{2,}$" },
    "pattern-narrowed x",
  ],
  ["a format is added", string, { ...string, format: "date" }, "format-narrowed x"],
  [
    "items must be unique",
    list(integer),
    list(integer, { uniqueItems: true }),
    "uniqueness-narrowed x",
  ],
  [
    "contains is added",
    list(integer),
    list(integer, { contains: { const: 1 } }),
    "contains-narrowed x",
  ],
  ["items get a type", { type: "array" }, list(string), "type-narrowed x[]"],
  [
    "a tuple's item narrows",
    { type: "array", prefixItems: [string, number] },
    { type: "array", prefixItems: [string, integer] },
    "type-narrowed x[1]",
  ],
  ["a map's values narrow", map(number), map(integer), "type-narrowed x[]"],
  [
    "a map's names narrow",
    map(string),
    map(string, { propertyNames: { maxLength: 2 } }),
    "keys-narrowed x",
  ],
  [
    "a free-form object closes",
    { type: "object" },
    { type: "object", additionalProperties: false },
    "keys-narrowed x",
  ],
  ["a field becomes required", closed(ab), closed(ab, ["b"]), "required-added x.b"],
  [
    "one field needs another",
    closed(ab),
    closed(ab, [], { dependentRequired: { a: ["b"] } }),
    "dependency-narrowed x",
  ],
  [
    "two fields exclude each other",
    closed(ab),
    closed(ab, [], { not: { required: ["a", "b"] } }),
    "exclusion-narrowed x",
  ],
  [
    "a branch goes",
    { oneOf: [tagged("a"), tagged("b"), tagged("c")] },
    { oneOf: [tagged("a"), tagged("c")] },
    "union-narrowed x",
  ],
  [
    "an untagged branch goes",
    { anyOf: [closed({ a: string }, ["a"]), closed({ b: string }, ["b"])] },
    closed({ b: string }, ["b"]),
    "union-narrowed x",
  ],
  [
    "a field of one branch narrows",
    { anyOf: [tagged("a", { n: number }), tagged("b", { n: number })] },
    { anyOf: [tagged("a", { n: number }), tagged("b", { n: integer })] },
    "type-narrowed x.n",
  ],
  [
    "one of two fields is asked for",
    closed(ab),
    closed(ab, [], { anyOf: [{ required: ["a"] }, { required: ["b"] }] }),
    "constraint-narrowed x",
  ],
  [
    "a condition is added",
    closed(ab),
    closed(ab, [], whenA({ required: ["b"] })),
    "constraint-narrowed x",
  ],
  [
    "a hole opens between branches",
    number,
    {
      anyOf: [
        { ...number, exclusiveMaximum: 3 },
        { ...number, exclusiveMinimum: 3 },
      ],
    },
    "constraint-narrowed x",
  ],
  ["only the target of a reference changes", tree(number), tree(integer), "type-narrowed x.value"],
] as const;

describe.for(NARROWINGS)("%s", ([, wide, narrow, want]) => {
  const [wider, narrower] = [holding(wide), holding(narrow)];

  test("breaks calls, with a witness", () => {
    const comparison = compareInputs(wider, narrower);
    expect(brief(comparison)[0]).toBe(want);
    expect(comparison.findings.map(({ impact }) => impact)).not.toContain("additive");
    for (const finding of comparison.findings)
      expect(isTrueWitness(finding, { input: wider }, { input: narrower })).toBe(true);
  });

  test("undone, breaks results, with a witness", () => {
    const { impact, findings } = compareOutputs(narrower, wider);
    expect(impact).toBe("breaking");
    expect(findings[0].rule).toBe(
      want.split(" ")[0].replace("narrowed", "widened").replace("added", "removed"),
    );
    expect(isTrueWitness(findings[0], { output: narrower }, { output: wider })).toBe(true);
  });

  test("is additive for results and, undone, for calls", () => {
    for (const comparison of [compareOutputs(wider, narrower), compareInputs(narrower, wider)]) {
      expect(comparison.impact).toBe("additive");
      expect(brief(comparison)).not.toContain("respelled");
    }
  });
});

test.for([
  [
    "an enum as literals",
    { ...string, enum: ["a", "b"] },
    { anyOf: [{ const: "a" }, { const: "b" }] },
  ],
  ["a type list as a union", { type: ["string", "null"] }, { anyOf: [{ type: "null" }, string] }],
  ["OpenAPI's nullable", { ...string, nullable: true }, { type: ["string", "null"] }],
  ["a boolean as an enum", boolean, { enum: [true, false] }],
  ["> 0 as >= 1", { ...integer, exclusiveMinimum: 0 }, { ...integer, minimum: 1 }],
  ["an integer as a multiple of 1", integer, { ...number, multipleOf: 1 }],
  [
    "6 as 2 and 3",
    { ...integer, multipleOf: 6 },
    { ...integer, allOf: [{ multipleOf: 2 }, { multipleOf: 3 }] },
  ],
  [
    "a range as an enum",
    { ...integer, minimum: 1, maximum: 40 },
    { enum: Array.from({ length: 40 }, (_, index) => index + 1) },
  ],
  [
    "a range over two branches",
    { ...integer, minimum: 0 },
    {
      oneOf: [
        { ...integer, minimum: 0, maximum: 99 },
        { ...integer, minimum: 100 },
      ],
    },
  ],
  [
    "a range with its end apart",
    { ...number, minimum: 0 },
    { anyOf: [{ const: 0 }, { ...number, exclusiveMinimum: 0 }] },
  ],
  [
    "lengths over two branches",
    string,
    {
      anyOf: [
        { ...string, maxLength: 3 },
        { ...string, minLength: 4 },
      ],
    },
  ],
  [
    "a pattern",
    { ...string, pattern: "^\\d{2}(?:a|b)$" },
    { ...string, pattern: "^[0-9][0-9][ab]$" },
  ],
  [
    "lengths that a pattern implies",
    { ...string, pattern: "^[a-z]{2,4}$" },
    { ...string, pattern: "^[a-z]+$", minLength: 2, maxLength: 4 },
  ],
  [
    "an inlined reference",
    { $ref: "#/$defs/A", $defs: { A: { ...string, description: "An A." } } },
    { ...string, description: "An A." },
  ],
  [
    "recursion unrolled once",
    tree(string),
    { ...tree(string).$defs.Tree, $defs: tree(string).$defs },
  ],
  ["allOf merged", { allOf: [open({ a: string }, ["a"]), open({ b: string })] }, open(ab, ["a"])],
  [
    "unevaluatedProperties",
    { allOf: [open({ a: string }), open({ b: string })], unevaluatedProperties: false },
    closed(ab),
  ],
  [
    "tagged oneOf as anyOf",
    { oneOf: [tagged("a"), tagged("b")] },
    { anyOf: [tagged("a"), tagged("b")] },
  ],
  [
    "a union pushed into a field",
    closed({ kind: { enum: ["a", "b"] } }, ["kind"]),
    { anyOf: [tagged("a"), tagged("b")] },
  ],
  [
    "a dependency as a condition",
    closed(ab, [], { dependentRequired: { a: ["b"] } }),
    closed(ab, [], { dependentSchemas: { a: { required: ["b"] } } }),
  ],
  [
    "a draft-07 tuple",
    { type: "array", items: [string], additionalItems: false },
    { type: "array", prefixItems: [string], maxItems: 1 },
  ],
  ["Zod's optional", { anyOf: [{ not: {} }, string] }, string],
  ["a double negation", { not: { not: string } }, string],
  [
    "a reference loop that consumes nothing",
    { $ref: "#/$defs/A", $defs: { A: { anyOf: [{ $ref: "#/$defs/A" }, string] } } },
    string,
  ],
])("respelling %s breaks nothing, either way", ([, a, b]) => {
  for (const compare of [compareInputs, compareOutputs]) {
    expect(
      compare(holding(a), holding(b)).findings.filter(({ impact }) => impact !== "additive"),
    ).toEqual([]);
    expect(
      compare(holding(b), holding(a)).findings.filter(({ impact }) => impact !== "additive"),
    ).toEqual([]);
  }
});

const flattened = (properties) =>
  open(properties, [], {
    oneOf: [open({ a: string }, ["a"]), open({ b: string }, ["b"])],
    unevaluatedProperties: false,
  });
const limit = (more) => open({ limit: { ...integer, ...more } });
const either = (keyword) => open(ab, [], { [keyword]: [{ required: ["a"] }, { required: ["b"] }] });

test.for([
  [
    "keywords and required reordered",
    open(ab, ["a", "b"]),
    { required: ["b", "a"], properties: ab, type: "object" },
    "none",
    [],
  ],
  [
    "$schema added",
    open(ab),
    { ...open(ab), $schema: "http://json-schema.org/draft-07/schema#" },
    "none",
    [],
  ],
  [
    "an open object gains a described field",
    open({ a: string }),
    open({ a: string, b: { ...integer, description: "B.", default: 1 } }),
    "additive",
    ["field-added b"],
  ],
  ["a root type added", { properties: ab }, open(ab), "none", []],
  [
    "a length that the format implies",
    holding({ ...string, format: "uri" }),
    holding({ ...string, format: "uri", minLength: 1 }),
    "additive",
    ["respelled"],
  ],
  [
    "a stray name leaves required",
    open({ a: string }, ["a", "b"]),
    open({ a: string }, ["a"]),
    "additive",
    ["required-removed b"],
  ],
  [
    "no arguments, then one",
    { type: "object" },
    open({ a: string }),
    "additive",
    ["field-added a"],
  ],
  ["empty properties, then one", open({}), open({ a: string }), "additive", ["field-added a"]],
  [
    "a recursive type gains a field",
    tree(string),
    tree(string, { note: string }),
    "additive",
    ["field-added note", "field-added children[].note"],
  ],
  [
    "an open branch gains the field of another",
    { oneOf: [open({ k: { const: 1 } }, ["k"]), open({ k: { const: 2 }, a: string }, ["k"])] },
    {
      oneOf: [
        open({ k: { const: 1 }, a: integer }, ["k"]),
        open({ k: { const: 2 }, a: string }, ["k"]),
      ],
    },
    "additive",
    ["field-added a"],
  ],
  [
    "a free-form object gains a field",
    holding({ type: "object" }),
    holding(open({ a: string })),
    "breaking",
    ["type-narrowed x.a", "field-added x.a"],
  ],
  [
    "a map gains a field of another type",
    map(string),
    { ...map(string), properties: { n: integer } },
    "breaking",
    ["type-narrowed n", "field-added n"],
  ],
  ["an open object closes", open(ab), closed(ab), "behavioural", ["object-closed"]],
  ["a closed object opens", closed(ab), open(ab), "additive", ["keys-widened"]],
  ["an open object loses a field", open(ab), open({ a: string }), "breaking", ["field-removed b"]],
  [
    "the last argument goes",
    open({ a: string }),
    { type: "object" },
    "breaking",
    ["field-removed a"],
  ],
  [
    "the last nested field goes",
    holding(open({ a: string })),
    holding(open({})),
    "breaking",
    ["field-removed x.a"],
  ],
  [
    "an object becomes free-form",
    holding(open({ a: string })),
    holding({ type: "object" }),
    "behavioural",
    ["field-unlisted x.a"],
  ],
  [
    "a required field with a default",
    open({}),
    open({ a: { ...string, default: "a" } }, ["a"]),
    "breaking",
    ["required-added a"],
  ],
  [
    "anyOf becomes oneOf",
    either("anyOf"),
    either("oneOf"),
    "breaking",
    ["exclusion-narrowed", "exclusion-narrowed"],
  ],
  ["another type", holding(string), holding(integer), "breaking", ["type-changed x"]],
  [
    "another default",
    limit({ default: 10 }),
    limit({ default: 100 }),
    "breaking",
    ["default-changed limit"],
  ],
  [
    "another default behind a reference",
    open({ a: { $ref: "#/$defs/A" } }, [], { $defs: { A: { default: 1 } } }),
    open({ a: { $ref: "#/$defs/A" } }, [], { $defs: { A: { default: 2 } } }),
    "breaking",
    ["default-changed a"],
  ],
  [
    "another default in one half of a split",
    closed({ kind: { enum: ["a", "b"] }, n: { default: 1 } }, ["kind"]),
    { anyOf: [tagged("a", { n: { default: 1 } }), tagged("b", { n: { default: 2 } })] },
    "breaking",
    ["default-changed n"],
  ],
  [
    "another default on a required field",
    holding({ default: 1 }),
    holding({ default: 2 }),
    "behavioural",
    ["annotation-changed x"],
  ],
  ["a default added", limit({}), limit({ default: 10 }), "breaking", ["default-added limit"]],
  ["a default removed", limit({ default: 10 }), limit({}), "breaking", ["default-removed limit"]],
  [
    "a default that is never filled in",
    limit({}),
    limit({ default: "10" }),
    "behavioural",
    ["annotation-changed limit"],
  ],
  [
    "null as the way to say absent",
    limit({}),
    limit({ type: ["integer", "null"], default: null }),
    "behavioural",
    ["annotation-changed limit", "type-widened limit"],
  ],
  [
    "null by default, where null and absent could differ",
    limit({ type: ["integer", "null"] }),
    limit({ type: ["integer", "null"], default: null }),
    "breaking",
    ["default-added limit"],
  ],
  [
    "null no longer by default",
    limit({ type: ["integer", "null"], default: null }),
    limit({ type: ["integer", "null"] }),
    "behavioural",
    ["annotation-changed limit"],
  ],
  [
    "a reference with a default of its own is inlined",
    open({ a: { default: 1 }, b: { $ref: "#/properties/a", default: 2 } }),
    open({ a: { default: 1 }, b: { default: 2 } }),
    "additive",
    ["respelled"],
  ],
  [
    "a reference loses a default of its own",
    open({ a: { default: 1 }, b: { $ref: "#/properties/a", default: 2 } }),
    open({ a: { default: 1 }, b: { $ref: "#/properties/a" } }),
    "breaking",
    ["default-changed b"],
  ],
  [
    "a field added beside a flattened enum that denies unknown fields",
    flattened({ id: string }),
    flattened({ id: string, n: integer }),
    "additive",
    ["field-added n"],
  ],
  [
    "a field removed from there",
    flattened({ id: string, n: integer }),
    flattened({ id: string }),
    "breaking",
    ["field-removed n"],
  ],
  [
    "a description",
    limit({ description: "Rows." }),
    limit({ description: "Pages." }),
    "behavioural",
    ["description-changed limit"],
  ],
  [
    "a literal's description",
    holding({ anyOf: [{ const: 1, description: "One." }, { const: 2 }] }),
    holding({ anyOf: [{ const: 1, description: "1." }, { const: 2 }] }),
    "behavioural",
    ["description-changed x"],
  ],
  [
    "a described branch added",
    holding({ anyOf: [{ const: 1 }] }),
    holding({ anyOf: [{ const: 1 }, { const: 2, description: "Two." }] }),
    "additive",
    ["enum-widened x"],
  ],
  [
    "deprecated",
    limit({}),
    limit({ deprecated: true }),
    "behavioural",
    ["annotation-changed limit"],
  ],
  [
    "an unchecked format",
    holding(string),
    holding({ ...string, format: "colour" }),
    "behavioural",
    ["annotation-changed x"],
  ],
  ["fields reordered", open(ab), open({ b: string, a: string }), "behavioural", ["order-changed"]],
  [
    "values reordered",
    holding({ enum: ["a", "b"] }),
    holding({ enum: ["b", "a"] }),
    "behavioural",
    ["order-changed x"],
  ],
  [
    "branches reordered",
    { anyOf: [tagged("a"), tagged("b")] },
    { anyOf: [tagged("b"), tagged("a")] },
    "behavioural",
    ["order-changed"],
  ],
  [
    "fields named like keywords",
    closed({ description: string, default: string }),
    closed({ description: string }),
    "breaking",
    ["field-removed default"],
  ],
  [
    "fields named like Object's own",
    closed(JSON.parse('{"__proto__":{},"constructor":{}}')),
    closed({ toString: string }),
    "breaking",
    ["field-removed __proto__", "field-removed constructor", "field-added toString"],
  ],
])("input: %s", ([, older, newer, impact, want]) => {
  const comparison = compareInputs(older, newer);
  expect([comparison.impact, brief(comparison)]).toEqual([impact, want]);
  expect(comparison.findings.filter(({ unproved }) => unproved)).toEqual([]);
});

test.for([
  ["declared", undefined, open(ab), "additive", ["output-added"]],
  ["withdrawn", open(ab), undefined, "breaking", ["output-removed"]],
  [
    "an open result gains a field",
    open({ a: string }),
    open(ab, ["b"]),
    "additive",
    ["field-added b"],
  ],
  [
    "a closed result gains a field",
    closed({ a: string }),
    closed(ab),
    "breaking",
    ["field-unexpected b"],
  ],
  ["an optional field goes", closed(ab), closed({ a: string }), "breaking", ["field-removed b"]],
  ["a required field goes", open(ab, ["b"]), open({ a: string }), "breaking", ["field-removed b"]],
  [
    "a name that was only required goes",
    open({}, ["b"]),
    open({}),
    "breaking",
    ["field-removed b"],
  ],
  ["a closed result opens", closed(ab), open(ab), "breaking", ["keys-widened"]],
  [
    "another default",
    limit({ default: 1 }),
    limit({ default: 2 }),
    "behavioural",
    ["annotation-changed limit"],
  ],
])("output: %s", ([, older, newer, impact, want]) => {
  const comparison = compareOutputs(older, newer);
  expect([comparison.impact, brief(comparison)]).toEqual([impact, want]);
});

test("the tool's own description is behavioural, and a long one is shown where it changes", () => {
  const lead = "Search the documentation. ".repeat(20);
  const { impact, findings } = compareContracts(
    { description: `${lead}Fast.`, input: {} },
    { description: `${lead}Slow.`, input: {} },
  );
  expect(impact).toBe("behavioural");
  expect(findings).toMatchObject([
    { side: "tool", message: expect.stringMatching(/Fast\..*Slow\./) },
  ]);
});

describe("witnesses", () => {
  test("are whole values with nothing to spare", () => {
    const schema = (note) =>
      open({ id: integer, extra: string, rows: list(closed({ note })) }, ["id"]);
    expect(compareInputs(schema({ type: ["string", "null"] }), schema(string)).findings).toEqual([
      {
        rule: "type-narrowed",
        impact: "breaking",
        side: "input",
        path: "rows[].note",
        message: '"rows[].note" no longer allows null.',
        witness: { id: 1, rows: [{ note: null }] },
      },
    ]);
  });

  test("come from the part of a branch that no other covers", () => {
    const [from, upTo] = [
      { ...integer, minimum: 1 },
      { ...integer, maximum: 1 },
    ];
    const { findings } = compareInputs(
      holding({ anyOf: [from, upTo] }),
      holding({ anyOf: [from] }),
    );
    expect(findings).toMatchObject([{ impact: "breaking", witness: { x: 0 } }]);
  });

  test("do not exist for a field lost from an open object, which is no guess", () => {
    expect(Object.keys(compareInputs(open(ab), open({ a: string })).findings[0])).toEqual([
      "rule",
      "impact",
      "side",
      "path",
      "message",
    ]);
  });

  test("may draw on two branches of an anyOf at once", () => {
    const branches = [open({ a: string }, ["a"]), open({ b: string }, ["b"])];
    const shut = branches.map((branch) => ({ ...branch, additionalProperties: false }));
    const [{ witness }] = compareInputs({ anyOf: branches }, { anyOf: shut }).findings;
    expect(Object.keys(witness).toSorted()).toEqual(["a", "b"]);
  });
});

describe("a field that only another branch declares", () => {
  const union = (...anyOf) => holding({ anyOf });
  const tag = (kind) => ({ kind: { const: kind, default: kind } });

  test.each([
    [
      "required fields",
      (c) => union(open({ a: string, ...c }, ["a"]), open({ b: string, c: string }, ["b"])),
    ],
    ["optional tags", (c) => union(open({ ...tag("a"), ...c }), open({ ...tag("b"), c: string }))],
    ["nothing", (c) => union(open({ a: string, ...c }), open({ c: string }))],
  ])("may be added to a branch that is told apart by %s", (_, schema) => {
    for (const c of [string, integer])
      expect(brief(compareInputs(schema({}), schema({ c })))).toEqual(["field-added x.c"]);
  });

  test("is lost where a call fits both branches, and now neither", () => {
    const schema = (first, second) =>
      union(open({ a: string, ...first }, ["a"]), open({ b: string, ...second }, ["b"]));
    const { impact } = compareInputs(schema({}, {}), schema({ b: integer }, { a: integer }));
    expect(impact).toBe("breaking");
  });

  test("is lost where its values now go to a branch without it", () => {
    const schema = (a) => union(open({ a }), open({ b: string }));
    expect(compareInputs(schema(string), schema(integer)).findings[0]).toMatchObject({
      rule: "field-removed",
      message: expect.stringContaining('"x.a" is missing from a branch'),
    });
  });
});

test("a branch that grew is not mistaken for another that has its former fields", () => {
  const union = (...anyOf) => holding({ anyOf });
  const flat = (more) =>
    union(open({ key: boolean }), open({ key: string, ...more }), open({ other: string }));
  expect(brief(compareInputs(flat({}), flat({ extra: string })))).toEqual(["field-added x.extra"]);

  const nested = (more) => {
    const leaf = open({ a: string, ...more });
    return union(open({ key: leaf }), open({ key: { anyOf: [leaf, open({ b: string })] } }));
  };
  expect(brief(compareInputs(nested({}), nested({ extra: string })))).toEqual([
    "field-added x.key.extra",
  ]);
});

describe("what cannot be decided", () => {
  test("a witness that would take a validator 8 ** 12 steps is given up", () => {
    const layers = (leaf) => {
      const layer = (level) => ({
        anyOf: Array.from({ length: 8 }, (_, index) =>
          closed({ child: { $ref: `#/$defs/${level + 1}` }, [`f${index}`]: string }),
        ),
      });
      const $defs = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [at, layer(at)]));
      return { ...closed({ child: { $ref: "#/$defs/0" } }), $defs: { ...$defs, 12: leaf } };
    };
    expect(compareInputs(layers(integer), layers(number)).impact).toBe("additive");
    expect(compareInputs(layers(number), layers(integer)).findings[0]).toMatchObject({
      rule: "type-narrowed",
      path: Array(13).fill("child").join("."),
      unproved: true,
    });
  });

  test("a comparison that runs out of steps stops, and says so once", () => {
    const tree = (last) => {
      const branch = (_, index) =>
        open({
          [`value${index}`]: open({ text: index === 79 ? last : string }),
          [`children${index}`]: list({ $ref: "#/$defs/Node" }),
        });
      const Node = { anyOf: Array.from({ length: 80 }, branch) };
      return { ...open({ tree: { $ref: "#/$defs/Node" } }), $defs: { Node } };
    };
    const { findings } = compareOutputs(tree({ ...string, maxLength: 5 }), tree(string));
    expect(findings.filter(({ message }) => message.includes("too many steps"))).toMatchObject([
      { impact: "breaking", path: "", unproved: true },
    ]);
  });

  test("is breaking, and says that it is unproved", () => {
    const { findings } = compareInputs(
      holding({ ...string, pattern: "^a+$" }),
      holding({ ...string, pattern: "^(?!b)a+$" }),
    );
    expect(findings).toMatchObject([
      { impact: "breaking", unproved: true, message: expect.stringContaining("unproved") },
    ]);
  });

  test("does not spoil a change beside it", () => {
    const hard = { ...either("anyOf"), unevaluatedProperties: false };
    expect(brief(compareInputs(closed({ hard }), closed({ hard, more: string })))).toEqual([
      "field-added more",
    ]);
  });

  test("thirty conditions side by side are not multiplied out", () => {
    const names = Array.from({ length: 30 }, (_, index) => `f${index}`);
    const fields = Object.fromEntries(names.map((name) => [name, string]));
    const allOf = names.map((name) => ({ anyOf: [{ required: [name] }, { required: ["all"] }] }));
    const schema = (more) => open({ ...fields, all: boolean, ...more }, [], { allOf });
    expect(compareInputs(schema({}), schema({ extra: string })).impact).toBe("additive");
    expect(compareInputs(schema({}), schema({ f29: integer })).impact).toBe("breaking");
  });

  test("branches whose tag has a default, as Pydantic writes them, are told apart", () => {
    const model = (kind, fields) => open({ kind: { const: kind, default: kind }, ...fields });
    const union = (...anyOf) => holding({ anyOf });
    const schema = (size) => union(model("a", { size }), model("b", { name: string }));
    const { findings } = compareInputs(schema(string), schema(integer));
    expect(findings).toMatchObject([
      { rule: "type-changed", path: "x.size", witness: { x: { kind: "a" } } },
    ]);

    // Calls that omit the tag are now served by the other branch, with its default.
    const mandatory = { ...model("a", {}), required: ["kind"] };
    const moved = compareInputs(union(model("a", {})), union(mandatory, model("b", {})));
    expect(brief(moved)).toContain("default-changed x.kind");
  });

  test("definitions that fan out are not followed down every path", () => {
    const ladder = (leaf) => {
      const rung = (level) =>
        closed({ left: { $ref: `#/$defs/${level + 1}` }, right: { $ref: `#/$defs/${level + 1}` } });
      const $defs = Object.fromEntries(
        Array.from({ length: 30 }, (_, level) => [level, rung(level)]),
      );
      return { $ref: "#/$defs/0", $defs: { ...$defs, 30: leaf } };
    };
    expect(compareInputs(ladder(integer), ladder(number)).impact).toBe("additive");
    expect(compareInputs(ladder(number), ladder(integer)).impact).toBe("breaking");
  });

  test("a union of a hundred tagged objects is still decided", () => {
    const union = (n) => ({
      oneOf: Array.from({ length: 100 }, (_, index) => tagged(`k${index}`, { n })),
    });
    expect(brief(compareInputs(union(integer), union(number)))).toEqual(["type-widened n"]);
  });
});
