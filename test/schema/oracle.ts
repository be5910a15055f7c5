// JSON Schema's applicators as the specification words them: slow, and sharing no code with toolpin.
import { isDeepStrictEqual } from "node:util";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

const typesOf = (value) => {
  if (value === null) return ["null"];
  if (Array.isArray(value)) return ["array"];
  return Number.isInteger(value) ? ["integer", "number"] : [typeof value];
};

/** The keys of `value` that `schema` evaluates, or `undefined` if it refuses the value. */
export function evaluate(schema, value, root): Set<string | number> | undefined {
  if (typeof schema === "boolean") return schema ? new Set() : undefined;
  const seen = new Set<string | number>();
  const inPlace = (part) => {
    const found = evaluate(part, value, root);
    found?.forEach((key) => seen.add(key));
    return found !== undefined;
  };
  const child = (part, key) => evaluate(part, value[key], root) !== undefined && !!seen.add(key);
  const names = isObject(value) ? Object.keys(value) : [];
  const indexes = Array.isArray(value) ? [...value.keys()] : [];
  const count = (parts) => parts.filter(inPlace).length;
  const isListed = (members) => members.some((member) => isDeepStrictEqual(member, value));
  const declared = (name) => [
    ...(Object.hasOwn(schema.properties ?? {}, name) ? [schema.properties[name]] : []),
    ...Object.keys(schema.patternProperties ?? {})
      .filter((pattern) => new RegExp(pattern).test(name))
      .map((pattern) => schema.patternProperties[pattern]),
  ];
  const hasAll = (wanted) => !isObject(value) || wanted.every((name) => names.includes(name));
  const ifPresent = (byName, holds) =>
    Object.entries(byName).every(([name, part]) => !names.includes(name) || holds(part));
  const rest = (keys, part) => keys.every((key) => seen.has(key) || child(part, key));

  // In this order, since the last two depend on all the others.
  const rules = {
    type: (type) => typesOf(value).some((own) => [type].flat().includes(own)),
    const: (member) => isListed([member]),
    enum: isListed,
    required: hasAll,
    uniqueItems: () =>
      indexes.every((a) => indexes.every((b) => a === b || !isDeepStrictEqual(value[a], value[b]))),
    properties: () => names.every((name) => declared(name).every((part) => child(part, name))),
    patternProperties: () => rules.properties(),
    additionalProperties: (part) => rest(names, part),
    propertyNames: (part) => names.every((name) => evaluate(part, name, root)),
    prefixItems: (parts) => indexes.every((at) => at >= parts.length || child(parts[at], at)),
    items: (part) => rest(indexes, part),
    contains(part) {
      const { length } = indexes.filter((at) => child(part, at));
      const { minContains = 1, maxContains = Infinity } = schema;
      return !Array.isArray(value) || (length >= minContains && length <= maxContains);
    },
    dependentRequired: (byName) => ifPresent(byName, hasAll),
    dependentSchemas: (byName) => ifPresent(byName, inPlace),
    $ref: (ref) => inPlace(root.$defs[ref.split("/").at(-1)]),
    allOf: (parts) => count(parts) === parts.length,
    anyOf: (parts) => count(parts) > 0,
    oneOf: (parts) => count(parts) === 1,
    not: (part) => evaluate(part, value, root) === undefined,
    if: (part) => inPlace((inPlace(part) ? schema.then : schema.else) ?? true),
    unevaluatedProperties: (part) => rest(names, part),
    unevaluatedItems: (part) => rest(indexes, part),
  };
  const holds = Object.entries(rules).every(([key, rule]) => !(key in schema) || rule(schema[key]));
  return holds ? seen : undefined;
}
