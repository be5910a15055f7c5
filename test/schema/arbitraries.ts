import fc from "fast-check";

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
export const fields = (field) =>
  fc.array(fc.tuple(name, field), { maxLength: 3 }).map(Object.fromEntries);
export const valueOf = (depth) =>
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

export function schemaOf(depth) {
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

export const batch = (value) => fc.array(value, { minLength: 20, maxLength: 20 });

const field = fc.constantFrom(
  true,
  false,
  {},
  { type: "integer" },
  { type: ["integer", "null"], minimum: 1 },
  { minimum: 2 },
  { enum: [1, "a", null] },
  { enum: [2, "a"] },
  { type: "string" },
);
const key = fc.constantFrom("a", "b", "x1", "x2", "y1");
const optional = (record) => fc.record(record, { requiredKeys: [], noNullPrototype: true });
const keyed = (keys, value, maxKeys) =>
  fc.dictionary(keys, value, { maxKeys, noNullPrototype: true });

/** Objects, at times nullable, whose fields are spread over parts, patterns and branches. */
export function objectSchemaOf(depth) {
  const parts = depth > 0 && fc.array(objectSchemaOf(depth - 1), { minLength: 1, maxLength: 2 });
  const rare = (record) => fc.oneof(fc.constant({}), optional(record));
  return fc
    .tuple(
      optional({
        type: fc.constantFrom("object", ["object", "null"]),
        properties: keyed(key, field, 3),
      }),
      rare({ patternProperties: keyed(fc.constantFrom("^x", "1$"), field, 2) }),
      rare({ additionalProperties: fc.oneof(fc.constant(false), field) }),
      rare({ unevaluatedProperties: fc.oneof(fc.constant(false), field) }),
      rare({ required: fc.uniqueArray(key, { maxLength: 1 }) }),
      ...(parts
        ? [optional({ allOf: parts }), rare({ oneOf: parts }), rare({ anyOf: parts })]
        : []),
    )
    .map((all) => JSON.parse(JSON.stringify(Object.assign({}, ...all))));
}

const member = fc.constantFrom(1, 2, "a", null);
export const objectValue = fc.oneof(
  { weight: 9, arbitrary: keyed(key, member, 2) },
  fc.constant(null),
);

export const arraySchema = optional({
  prefixItems: fc.array(field, { minLength: 1, maxLength: 2 }),
  items: field,
  unevaluatedItems: field,
  minItems: small,
});
export const arrayValue = fc.array(member, { maxLength: 3 });
