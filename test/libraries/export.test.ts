import { Type } from "@sinclair/typebox";
import { toStandardJsonSchema as wrap } from "@valibot/to-json-schema";
import { type } from "arktype";
import fc from "fast-check";
import Type1 from "typebox";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod3";
import { findMarks } from "../../generator/load/shared-marks.js";
import { renamed, withChanges } from "../../runtime/index.js";
import { accepts, isEdit, publish, read, refusal, served } from "./read.js";

const zodField = (f) => z.object({ f });
const valibotField = (f) => wrap(v.object({ f }));
const arkField = (f) => type({ f });
const typeboxField = (f) => Type1.Object({ f });
const field = (input) => served(input).properties.f;
const never = () => false;

describe("what JSON cannot say", () => {
  const withCode = {
    "Zod refine": zodField(z.string().refine(never)),
    "Zod coerce": zodField(z.coerce.string()),
    "Zod transform": zodField(z.string().transform(Number)),
    "Zod trim": zodField(z.string().trim()),
    "Valibot check": valibotField(v.pipe(v.string(), v.check(never))),
    "Valibot transform": valibotField(v.pipe(v.string(), v.transform(Number))),
    "ArkType narrow": arkField(type("string").narrow(never)),
    "ArkType morph": arkField("string.trim"),
    "TypeBox 1 Refine": typeboxField(Type1.Refine(Type1.String(), never)),
    "TypeBox 1 Codec": typeboxField(Type1.Codec(Type1.String()).Decode(Number).Encode(String)),
  };
  test.each(Object.keys(withCode))("%s is parsed in an input, and refused in an output", (name) => {
    const schema = withCode[name];
    expect(field(schema)).toEqual({ type: "string" });
    expect(read({ input: schema }).source.parsesInput).toBe(true);
    expect(refusal({ input: Type.Object({}), output: schema })).toContain("would never run");
  });

  test("nothing is parsed for TypeBox 0.34, JSON, or TypeBox 1 without code", () => {
    expect(read({ input: Type.Object({}) }).source).toBeUndefined();
    expect(read({ input: z.toJSONSchema(zodField(z.string())) }).source).toBeUndefined();
    expect(read({ input: typeboxField(Type1.String()) }).source).toEqual({ parsesInput: false });
    expect(read({ input: Type.Object({}), output: z.string() }).source.parsesInput).toBe(false);
  });

  test("an output is its library's output side", () => {
    const schema = zodField(z.string().default("a"));
    const { contract } = read({ input: schema, output: schema });
    expect([contract.input.required, contract.output.required]).toEqual([undefined, ["f"]]);
  });

  test("a default that is already converted is left to Zod", () => {
    expect(field(zodField(z.string().pipe(z.string().toUpperCase()).default("a")))).toEqual({
      type: "string",
    });
  });

  test.each([
    [/input\.f: z\.date\(\).*z\.iso\.datetime/, zodField(z.date())],
    [/z\.iso\.datetime/, zodField(z.coerce.date().optional())],
    [/z\.int\(\)/, zodField(z.literal(1n))],
    [/z\.record/, zodField(z.map(z.string(), z.string()))],
    [/\.refine/, zodField(z.custom(never))],
    [/isoTimestamp/, valibotField(v.date())],
    [/string\.date\.iso/, arkField("Date")],
    [/number\.integer/, arkField("bigint")],
    [/Type\.Integer/, typeboxField(Type1.BigInt())],
    [/Zod 3.*"zod\/v4"/, z3.object({})],
    [/toStandardJsonSchema/, v.object({})],
    [/arguments are an object/, z.string()],
    [/not a schema/, "text"],
  ])("a refusal says %s", (message, input) => {
    expect(refusal({ input })).toMatch(message);
  });

  test("verbatim cannot leave a Zod object open", () => {
    expect(refusal({ input: z.object({}), verbatim: true })).toContain("Remove verbatim");
  });

  test("any Standard JSON Schema is read, and parsed if it can parse", () => {
    const jsonSchema = { input: () => ({ type: "object", properties: {} }) };
    const sourceOf = (rest) => read({ input: { "~standard": { vendor: "x", ...rest } } }).source;
    expect(sourceOf({ jsonSchema, validate: never }).parsesInput).toBe(true);
    expect(sourceOf({ jsonSchema }).parsesInput).toBe(false);
  });
});

describe("one library inside another", () => {
  test.each(
    Object.entries({
      "Zod in JSON": { type: "object", properties: { f: z.string() } },
      "Zod fields with no object": { f: z.string() },
      "Zod in TypeBox": Type.Object({ f: z.string() }),
      "Zod copied by TypeBox": Type.Object({ f: Type.Optional(z.boolean()) }),
      "Zod in TypeBox 1": typeboxField(z.string()),
      "Zod copied by TypeBox 1": typeboxField(Type1.Optional(z.boolean())),
      "Zod in Valibot": valibotField(z.string()),
      "Zod in ArkType": arkField(z.string()),
      "TypeBox in Zod": zodField(Type.String()),
      "Zod 3 in Zod 4": zodField(z3.string()),
      "Valibot in JSON": { type: "object", properties: { f: v.string() } },
      "ArkType in JSON": { type: "object", properties: { f: type("string") } },
      "TypeBox 1 Refine in JSON": { properties: { f: Type1.Refine(Type1.String(), never) } },
      "TypeBox 1 Optional in 0.34": Type.Object({ f: Type1.Optional(Type1.String()) }),
      "TypeBox 0.34 Optional in 1": typeboxField(Type.Optional(Type.String())),
    }),
  )("%s is refused", (_, input) => {
    expect(refusal({ input })).toContain("one library");
  });
});

describe("the flags of a regular expression", () => {
  test.each([
    zodField(z.string().regex(/^a$/i)),
    valibotField(v.pipe(v.string(), v.regex(/^a$/i))),
    arkField(/^a$/i),
    typeboxField(Type1.String({ pattern: /^a$/i })),
  ])("are written into the pattern, in library %#", (input) => {
    expect(field(input).pattern).toBe("^[Aa]$");
  });

  test.each([
    /^[a-f]+k$/i,
    /^[^a-c]\w$/iu,
    /^[-a]é[b-]$/i,
    /^\p{Lu}\x61?$/iu,
    /^a.b$/s,
    /^a$|^b./m,
    /a|b/y,
    /^(?!A)(?<x>[^\d])\.?$/gims,
  ])("%s accepts what Zod does", (expression) => {
    const schema = z.string().regex(expression);
    const pattern = new RegExp(field(zodField(schema)).pattern, "u");
    const unit = fc.constantFrom(..."aAbBkK\u212a-éÉ\n1".split(""));
    fc.assert(
      fc.property(
        fc.string({ unit, maxLength: 3 }),
        (text) => pattern.test(text) === schema.safeParse(text).success,
      ),
      { seed: 1, numRuns: 4000 },
    );
  });

  test("are refused where no pattern can say them", () => {
    expect(refusal({ input: zodField(z.string().regex(/(a)\1/i)) })).toContain("without flags");
    const input = z.object({ a: z.string().regex(/a/), b: z.string().regex(/a/i) });
    expect(refusal({ input })).toContain("different flags");
  });
});

describe("nothing is stripped in silence", () => {
  const a = z.object({ a: z.string() });
  const ab = a.extend({ b: z.string() });
  const tree = z.object({
    a: z.string(),
    get next() {
      return tree.optional();
    },
  });

  test.each([
    ["z.object", false, zodField(a)],
    ["z.looseObject", true, zodField(a.loose())],
    ["catchall", true, zodField(a.catchall(z.number()))],
    ["an intersection", false, zodField(a.and(z.object({ c: z.string().optional() })))],
    ["a loose intersection", true, zodField(a.loose().and(z.object({})))],
    ["a union", false, zodField(z.union([ab, a]))],
    ["recursion", false, zodField(tree)],
    ["v.object", false, valibotField(v.object({ a: v.string() }))],
    ["v.looseObject", true, valibotField(v.looseObject({ a: v.string() }))],
    ["an ArkType object", false, arkField({ a: "string" })],
    ["an ArkType object that deletes", false, arkField({ "+": "delete", a: "string" })],
    ["an ArkType index", true, arkField({ a: "string", "[string]": "unknown" })],
  ])("%s takes an undeclared field: %s", (_, takes, input) => {
    expect(accepts(input, { f: { a: "" } })).toBe(true);
    expect(accepts(input, { f: { a: "", extra: 1 } })).toBe(takes);
  });

  test("a record's values and a Valibot tuple are closed", () => {
    const record = zodField(z.record(z.string(), a));
    expect(accepts(record, { f: { any: { a: "" } } })).toBe(true);
    expect(accepts(record, { f: { any: { a: "", extra: 1 } } })).toBe(false);
    expect(accepts(valibotField(v.tuple([v.string()])), { f: ["", 1] })).toBe(false);
  });

  test("a union whose earlier member would drop a field is refused", () => {
    expect(z.union([a, ab]).parse({ a: "", b: "" })).toEqual({ a: "" });
    for (const input of [
      zodField(z.union([a, ab])),
      zodField(z.union([z.array(zodField(a)), z.array(zodField(ab))])),
      zodField(z.union([z.object({ c: z.string().optional() }), z.object({ b: z.string() })])),
      valibotField(v.union([v.object({}), v.object({ b: v.string() })])),
    ])
      expect(refusal({ input })).toContain('the field "b"');
  });

  test("a union whose members are told apart is not", () => {
    const tagged = (kind, schema) => schema.extend({ kind: z.literal(kind) });
    for (const union of [
      z.union([a.strict(), ab]),
      z.union([tagged("x", a), tagged("y", ab)]),
      z.union([z.object({ a: z.number() }), ab, z.string(), z.null()]),
      z.union([tree, z.array(tree)]),
      z.json(),
    ])
      expect(refusal({ input: zodField(union) })).toBe("");
  });

  test("an intersection that cannot be closed is refused", () => {
    const input = zodField(z.xor([a, z.object({ c: z.string() })]).and(z.object({ b: z.null() })));
    expect(refusal({ input })).toContain(".extend()");
  });
});

describe("a default that differs from run to run", () => {
  let calls = 0;
  test.each([
    ["Date.now", Date.now],
    ["a random id", () => crypto.randomUUID()],
    ["a counter", () => (calls += 1)],
    ["a rare chance", () => Math.random() < 0.001],
    ["today", () => new Date().toISOString().slice(0, 10)],
    ["this year", () => new Date().getFullYear()],
  ])("%s is refused", (_, make) => {
    const RealDate = Date;
    for (const input of [
      zodField(z.any().default(make)),
      valibotField(v.optional(v.any(), make)),
      arkField(["unknown", "=", make]),
    ])
      expect(refusal({ input })).toMatch(/input\.f: .*differ from run to run/);
    expect(Date).toBe(RealDate);
  });

  test("a function that always gives the same is not", () => {
    expect(field(zodField(z.array(z.string()).default(() => []))).default).toEqual([]);
  });
});

describe("spelling", () => {
  const inTypeBox = () =>
    Type.Object({
      id: Type.Integer({ minimum: 1, description: "Its number." }),
      mail: Type.Optional(Type.String({ format: "email" })),
      note: Type.Union([Type.String(), Type.Null()]),
      state: Type.Union([Type.Literal("a"), Type.Literal("b")]),
      labels: Type.Record(Type.String(), Type.String()),
      pair: Type.Tuple([Type.String(), Type.Number()]),
      shape: Type.Union(["x", "y"].map((kind) => Type.Object({ kind: Type.Literal(kind) }))),
      tree: Type.Recursive((Self) => Type.Object({ children: Type.Array(Self) })),
    });
  const tree = z.lazy(() => z.object({ children: z.array(tree) }));
  const inZod = z.object({
    id: z.int().min(1).describe("Its number."),
    mail: z.email().optional(),
    note: z.string().nullable(),
    state: z.enum(["a", "b"]),
    labels: z.record(z.string(), z.string()),
    pair: z.tuple([z.string(), z.number()]),
    shape: z.discriminatedUnion(
      "kind",
      ["x", "y"].map((kind) => z.object({ kind: z.literal(kind) })),
    ),
    tree,
  });

  test("a move from TypeBox 0.34 to Zod or to TypeBox 1 is no edit", () => {
    const published = publish(inTypeBox());
    expect(isEdit(published, inZod)).toBe(false);
    const T = Type1;
    const inTypeBox1 = T.Object({
      id: T.Integer({ minimum: 1, description: "Its number." }),
      mail: T.Optional(T.String({ format: "email" })),
      note: T.Union([T.String(), T.Null()]),
      state: T.Enum(["a", "b"]),
      labels: T.Record(T.String(), T.String()),
      pair: T.Tuple([T.String(), T.Number()]),
      shape: T.Union(["x", "y"].map((kind) => T.Object({ kind: T.Literal(kind) }))),
      tree: T.Cyclic({ Tree: T.Object({ children: T.Array(T.Ref("Tree")) }) }, "Tree"),
    });
    expect(isEdit(published, inTypeBox1)).toBe(false);
  });

  test.each([
    { id: z.int().min(1).describe("Its id.") },
    { id: z.int().min(2).describe("Its number.") },
    { mail: z.email() },
    { mail: z.email({ pattern: /@example\.com$/ }).optional() },
    { note: z.string() },
    { note: z.string().nullable().default(null) },
    { state: z.enum(["a", "c"]) },
    { tree: z.object({ children: z.array(z.object({ children: z.array(z.null()) })) }) },
  ])("edit %# in the same move is seen", (edit) => {
    expect(isEdit(publish(inTypeBox()), inZod.extend(edit))).toBe(true);
  });

  test("the order of fields is the author's in Zod, and the library's in ArkType", () => {
    const published = publish(Type.Object({ b: Type.Optional(Type.String()), a: Type.String() }));
    expect(isEdit(published, z.object({ a: z.string(), b: z.string().optional() }))).toBe(true);
    expect(isEdit(published, type({ "b?": "string", a: "string" }))).toBe(false);
  });

  test.each([
    ["Zod", (edit) => z.object({ f: z.iso.datetime(), ...(edit && { g: z.null() }) })],
    [
      "Valibot",
      (edit) => wrap(v.object({ f: v.pipe(v.string(), v.ulid()), ...(edit && { g: v.null() }) })),
    ],
    ["ArkType", (edit) => type({ f: "string.email", ...(edit && { g: "null" }) })],
  ])("a pattern that %s has since rewritten stays as it was published", (_, input) => {
    const current = JSON.stringify(field(input(false)).pattern);
    const earlier = JSON.parse(
      JSON.stringify(publish(input(false))).replaceAll(current, '"^old$"'),
    );
    expect(served(input(false), earlier)).toEqual(earlier.contract.input);
    const edited = read({ input: input(true) }, earlier);
    expect(edited.contract.input.properties).toMatchObject({ f: { pattern: "^old$" }, g: {} });
    expect(edited.source.recorded).toEqual(earlier.source);
  });

  test("another option of a format is an edit", () => {
    const published = publish(zodField(z.iso.datetime({ offset: true })));
    expect(isEdit(published, zodField(z.iso.datetime()))).toBe(true);
  });

  test("a format that the library's own check contradicts is not served", () => {
    for (const input of [
      zodField(z.iso.time()),
      zodField(z.iso.datetime({ local: true })),
      valibotField(v.pipe(v.string(), v.isoDateTime())),
    ])
      expect(Object.keys(field(input))).toEqual(["type", "pattern"]);
  });
});

test("the changes that a shared schema carries are exported, and not served", () => {
  const changes = [renamed("a", "b")];
  for (const input of [
    zodField(withChanges(z.object({ b: z.string() }), changes)),
    typeboxField(withChanges(Type1.Object({ b: Type1.String() }), changes)),
  ]) {
    const { contract, exported } = read({ input });
    expect(findMarks(exported.input)).toMatchObject([{ change: changes[0], place: ["f"] }]);
    expect(JSON.stringify(contract)).not.toContain("toolpin");
  }
});
