// A judge of steps that shares no code with the classifier: plain ajv over sampled and mutated values.
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const options = {
  strict: false,
  validateSchema: false,
  logger: false,
  addUsedSchema: false,
} as const;
const modern = addFormats.default(new Ajv2020(options));
const classic = addFormats.default(new Ajv(options));

const compiled = new WeakMap();

/** Beside `prefixItems`, ajv gets `contains` and `uniqueItems` wrong. Under `allOf` it does not. */
function withContainsApart(_key, node) {
  if (!Array.isArray(node?.prefixItems)) return node;
  const { contains, minContains, maxContains, uniqueItems, allOf = [], ...rest } = node;
  return { ...rest, allOf: [...allOf, { contains, minContains, maxContains, uniqueItems }] };
}

export function plainAjv(schema): (value: unknown) => boolean {
  if (!compiled.has(schema)) {
    const { $schema, ...rest } = JSON.parse(JSON.stringify(schema, withContainsApart));
    compiled.set(schema, (/draft-0/.test($schema ?? "") ? classic : modern).compile(rest));
  }
  return compiled.get(schema);
}

const SCALARS = [
  null,
  true,
  false,
  0,
  1,
  -1,
  2,
  1.5,
  1e6,
  -1e6,
  2 ** 53,
  "",
  "a",
  "A b!",
  "x".repeat(300),
];
const FORMATTED = {
  uuid: "123e4567-e89b-12d3-a456-426614174000",
  "date-time": "2020-02-03T04:05:06Z",
  date: "2020-02-03",
  email: "a@example.com",
  uri: "https://example.com/a",
};

function resolve(schema, root) {
  if (typeof schema !== "object") return {};
  if (schema.$ref === undefined) return schema;
  const { $ref, ...beside } = schema;
  const target = $ref
    .split("/")
    .slice(1)
    .reduce((node, key) => node[key], root);
  return { ...resolve(target, root), ...beside };
}

/** Values that use only declared fields: a plain one first, then one change at a time. Not all are valid. */
export function probes(given, root, depth = 0) {
  const schema = resolve(given, root);
  if (depth > 7) return [];
  if ("const" in schema) return [schema.const];
  if (schema.enum) return schema.enum;
  const { anyOf, oneOf, ...rest } = schema;
  const branches = anyOf ?? oneOf;
  if (branches) {
    return branches.flatMap((branch) => {
      const inner = resolve(branch, root);
      const properties = (rest.properties ?? inner.properties) && {
        ...rest.properties,
        ...inner.properties,
      };
      const required = [...(rest.required ?? []), ...(inner.required ?? [])];
      return probes({ ...rest, ...inner, properties, required }, root, depth + 1);
    });
  }
  if (schema.type === undefined && !schema.properties)
    return [...SCALARS, [], ["a"], [1], {}, { z: 1 }];
  return [schema.type ?? "object"].flat().flatMap((type) => typedProbes(type, schema, root, depth));
}

function typedProbes(type, schema, root, depth) {
  if (type === "object") return objectProbes(schema, root, depth);
  if (type === "array") {
    const items = probes(schema.items ?? {}, root, depth + 1);
    const repeated = [schema.minItems ?? 1, 2, schema.maxItems ?? 101].map((length) =>
      Array(length).fill(items[0]),
    );
    return items.length === 0 ? [[]] : [...repeated, [], ...items.map((item) => [item])];
  }
  if (type === "string") {
    const lengths = [schema.minLength ?? 1, schema.maxLength ?? 70_000].map((length) =>
      "a".repeat(length),
    );
    return [
      FORMATTED[schema.format] ?? lengths[0],
      ...lengths,
      ...SCALARS.filter((value) => typeof value === "string"),
    ];
  }
  if (type === "null") return [null];
  if (type === "boolean") return [true, false];
  const bounds = [
    schema.minimum,
    schema.maximum,
    schema.exclusiveMinimum,
    schema.exclusiveMaximum,
  ].filter((bound) => bound !== undefined);
  const near = bounds.flatMap((bound) => [bound + 1, bound, bound - 1, bound + 0.5]);
  const numbers = [...near, ...SCALARS.filter((value) => typeof value === "number")];
  return numbers.filter(
    (value) =>
      (type === "number" || Number.isInteger(value)) &&
      value >= (schema.minimum ?? -Infinity) &&
      value <= (schema.maximum ?? Infinity),
  );
}

function objectProbes(schema, root, depth) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [
    name,
    probes(field, root, depth + 1),
  ]);
  const first = (entries) =>
    Object.fromEntries(
      entries.filter(([, values]) => values.length > 0).map(([name, values]) => [name, values[0]]),
    );
  const least = first(fields.filter(([name]) => schema.required?.includes(name)));
  const isMap = Object.keys(schema.additionalProperties ?? {}).length > 0;
  if (isMap || (fields.length === 0 && depth > 0))
    fields.push(["z", probes(schema.additionalProperties ?? {}, root, depth + 1)]);
  return [
    least,
    first(fields),
    ...fields.flatMap(([name, values]) => values.map((value) => ({ ...least, [name]: value }))),
  ];
}

const NO_DEFAULT = { filled: false };

function defaultOf(field, root) {
  const { default: value } = resolve(field, root);
  if (value === undefined) return NO_DEFAULT;
  const { $schema, $defs, definitions } = root;
  const filled =
    value !== null &&
    plainAjv({ $schema, $defs, definitions, allOf: [resolve(field, root)] })(value);
  return { text: JSON.stringify(value), filled };
}

function changesDefault(older, newer) {
  if (older === undefined || newer === undefined || older.text === newer.text) return false;
  return older.filled || newer.filled || (older !== NO_DEFAULT && newer !== NO_DEFAULT);
}

/** Each declared field's path, with its default if it is optional. `*` stands for a free-form object's fields. */
function outline(given, root, path = "", found = new Map(), depth = 0) {
  const schema = resolve(given, root);
  if (depth > 7) return found;
  if (
    path !== "" &&
    !schema.properties &&
    [schema.type ?? "object"].flat().includes("object") &&
    !schema.anyOf &&
    !schema.oneOf &&
    !schema.allOf
  )
    found.set(`${path}.*`, undefined);
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    found.set(
      `${path}.${name}`,
      schema.required?.includes(name) ? undefined : defaultOf(field, root),
    );
    outline(field, root, `${path}.${name}`, found, depth + 1);
  }
  if (schema.items) outline(schema.items, root, `${path}[]`, found, depth + 1);
  for (const branch of schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [])
    outline(branch, root, path, found, depth + 1);
  return found;
}

function refused(sender, reader) {
  const [sends, reads] = [plainAjv(sender), plainAjv(reader)];
  return probes(sender, sender).find((value) => sends(value) && !reads(value));
}

/** Why a step from one schema to another breaks, if this can tell. */
export function whyBroken(side, older, newer) {
  if (older === undefined || JSON.stringify(older) === JSON.stringify(newer)) return undefined;
  if (newer === undefined) return "the schema is withdrawn";
  const value = side === "input" ? refused(older, newer) : refused(newer, older);
  if (value !== undefined) return `refuses ${JSON.stringify(value).slice(0, 200)}`;
  const after = outline(newer, newer);
  for (const [path, usual] of outline(older, older)) {
    const freeForm = [...after.keys()].some(
      (open) => open.endsWith("*") && path.startsWith(open.slice(0, -1)),
    );
    if (!after.has(path) && !path.endsWith("*") && !(side === "input" && freeForm))
      return `loses ${path}`;
    if (side === "input" && after.has(path) && changesDefault(usual, after.get(path)))
      return `changes the default of ${path}`;
  }
  return undefined;
}

export function isTrueWitness({ side, witness }, older, newer) {
  const [sender, reader] =
    side === "input" ? [older.input, newer.input] : [newer.output, older.output];
  return plainAjv(sender)(witness) && !plainAjv(reader)(witness);
}
