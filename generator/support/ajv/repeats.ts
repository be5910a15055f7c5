// Where a validator could check one part of a value twice, and so has to remember its verdicts.
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { inPlaceSchemas, visitSchemas } from "../../../runtime/schema/walk.js";

/** The references whose definitions may be run twice on one value. A plain tree has none. */
export function findRepeatedDefinitions(root: SchemaObject): Set<string> {
  const [used, repeated] = [new Set<string>(), new Set<string>()];
  visitSchemas(root, (node) => {
    if (node.$ref !== undefined) (used.has(node.$ref) ? repeated : used).add(node.$ref);
  });
  let hasFork = false;
  if (repeated.size > 0) visitSchemas(root, (node) => void (hasFork ||= forks(node)));
  return hasFork ? repeated : new Set();
}

/** Whether two keywords or branches of the node may each follow a reference for the same value. */
function forks(node: SchemaObject): boolean {
  if (checksUnevaluated(node)) return true;
  const { $ref, properties, additionalProperties, prefixItems, items, contains = true } = node;
  const ways = [
    { $ref },
    // These never apply to the same field or item.
    { properties, additionalProperties, prefixItems, items },
    contains,
    ...Object.values(node.patternProperties ?? {}),
    ...inPlaceSchemas(node),
  ];
  return ways.filter(mayRepeatChecks).length > 1;
}

/** Whether the schema leads on to a definition, or to `unevaluated*`, which checks branches again. */
export function mayRepeatChecks(schema: Schema): boolean {
  let found = false;
  visitSchemas(schema, (node) => {
    found ||= node.$ref !== undefined || checksUnevaluated(node);
  });
  return found;
}

function checksUnevaluated(node: SchemaObject): boolean {
  return (node.unevaluatedProperties ?? node.unevaluatedItems) !== undefined;
}
