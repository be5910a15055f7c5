import { Type } from "@sinclair/typebox";
import { describe, expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { normalise } from "../../generator/load/schema/normalise.js";

const normal = (schema) => normalise(JSON.parse(JSON.stringify(schema)));
const accepts = (schema, value) => compileValidator(normal(schema))(value);
const tree = () => Type.Recursive((Self) => Type.Object({ children: Type.Array(Self) }));

describe("literals", () => {
  test.each([
    [Type.Union([Type.Literal("a"), Type.Literal("b")]), { type: "string", enum: ["a", "b"] }],
    [Type.Enum({ A: 1, B: 2 }), { type: "number", enum: [1, 2] }],
    [
      Type.Union([Type.Literal("a"), Type.Null(), Type.Literal("b")]),
      { anyOf: [{ type: "string", enum: ["a", "b"] }, { type: "null" }] },
    ],
  ])("a union of literals becomes an enum (%#)", (schema, expected) => {
    expect(normal(schema)).toEqual(expected);
  });

  test("a literal's own description is kept", () => {
    const schema = Type.Union([Type.Literal("a", { description: "First." }), Type.Literal("b")]);
    expect(JSON.stringify(normal(schema))).toContain("First.");
  });
});

describe("closing", () => {
  test("objects that declare properties are closed at every depth, unless they say otherwise", () => {
    const schema = Type.Object({
      closed: Type.Array(Type.Object({})),
      open: Type.Object({}, { additionalProperties: true }),
      free: Type.Unsafe({ type: "object" }),
    });
    const valid = { closed: [{}], open: { a: 1 }, free: { a: 1 } };
    expect(accepts(schema, valid)).toBe(true);
    expect(accepts(schema, { ...valid, a: 1 })).toBe(false);
    expect(accepts(schema, { ...valid, closed: [{ a: 1 }] })).toBe(false);
  });

  const a = Type.Object({ a: Type.String() });
  const b = Type.Object({ b: Type.String() });
  const closed = (schema) => ({ ...schema, additionalProperties: false });
  test.each([
    ["Intersect", Type.Intersect([a, b])],
    ["Intersect of closed objects", Type.Intersect([closed(a), closed(b)])],
    [
      "Intersect with a union",
      Type.Intersect([a, Type.Union([b, Type.Object({ c: Type.Null() })])]),
    ],
    ["Composite", Type.Composite([closed(a), closed(b)])],
    ["fields declared by a branch", { ...a, anyOf: [b] }],
  ])("%s takes both parts' fields and no others", (_name, schema) => {
    expect(accepts(schema, { a: "", b: "" })).toBe(true);
    expect(accepts(schema, { a: "" })).toBe(false);
    expect(accepts(schema, { a: "", b: "", z: "" })).toBe(false);
  });

  test("a field in both parts of an intersection meets both", () => {
    const part = (options) => Type.Object({ n: Type.Integer(options) });
    const schema = Type.Intersect([part({ minimum: 1 }), part({ maximum: 2 })]);
    expect([0, 1, 2, 3].map((n) => accepts(schema, { n }))).toEqual([false, true, true, false]);
  });

  test("conditions stay open, also through a reference", () => {
    const fields = { kind: Type.String(), size: Type.Optional(Type.Number()) };
    const $defs = { Bad: Type.Object({ kind: Type.Literal("bad") }) };
    const schema = Type.Object(fields, { $defs, not: { $ref: "#/$defs/Bad" } });
    expect(accepts(schema, { kind: "bad", size: 1 })).toBe(false);
    expect(accepts(schema, { kind: "good", size: 1 })).toBe(true);
  });
});

describe("references", () => {
  test("a recursive type does not depend on load order, and can be used twice", () => {
    expect(normal(tree())).toEqual(normal(tree()));
    const shared = tree();
    const schema = Type.Object({ left: shared, right: Type.Optional(shared) });
    expect(JSON.stringify(normal(schema))).not.toContain("$id");
    expect(accepts(schema, { left: { children: [{ children: [] }] } })).toBe(true);
    expect(accepts(schema, { left: { children: [] }, right: { children: [{}] } })).toBe(false);
  });

  test("a module brings only the definitions in use", () => {
    const module = Type.Module({
      Used: Type.Object({ id: Type.String() }),
      Unused: Type.Number(),
      Root: Type.Object({ item: Type.Ref("Used") }),
    });
    const schema = normal(module.Import("Root"));
    expect(schema.type).toBe("object");
    expect(Object.keys(schema.$defs)).toEqual(["Used"]);
  });
});

test("a record checks a key that holds a newline", () => {
  expect(accepts(Type.Record(Type.String(), Type.Number()), { "a\nb": "text" })).toBe(false);
});

test("a tuple takes the 2020-12 form", () => {
  const schema = normal(Type.Tuple([Type.Number(), Type.String()]));
  expect(schema).toMatchObject({
    prefixItems: [{ type: "number" }, { type: "string" }],
    items: false,
  });
});

test("properties keep their order, even those named like keywords", () => {
  const names = ["type", "required", "description", "default", "a"];
  const schema = Type.Object(Object.fromEntries(names.map((name) => [name, Type.String()])));
  expect(Object.keys(normal(schema).properties)).toEqual(names);
});
