// Mappings of lists and maps.
import { mapValues } from "../../runtime/core/json.js";
import { originOf, startsWith } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { deriveValue } from "./derive-value.js";
import { contains, todo, type Mapping } from "./mapping.js";
import { canCarry, carry, itemPlace, type Place, type Scope, type Shape } from "./scope.js";
import { kindOf, schemasAt } from "./shapes.js";

export function deriveCollection(
  source: Shape,
  target: Shape,
  [sourceItem, targetItem]: [Schema, Schema],
  scope: Scope,
): Mapping {
  const [from, to] = [itemPlace(source, sourceItem), itemPlace(target, targetItem)];
  const item = deriveValue(from, to, scope);
  const outline = (shape: Shape): Shape => ({ ...shape, schema: withAnyItems(shape.schema) });
  const { uniqueItems, contains: sought } = target.schema;
  if (!canCarry(outline(source), outline(target))) {
    const isSafe = item.kind === "carry" && canCarry(source, target, scope.side);
    if (!isSafe) return todo(scope.wording.changed(source, target));
  }
  if (item.kind === "carry") return carry(source, target);
  if (item.kind === "todo") return item;
  if (sought !== undefined) return todo(scope.wording.rules(target.path, ["contains"]));
  if (uniqueItems === true && mayMerge(item, from, to, scope)) {
    return todo(scope.wording.rules(target.path, ["uniqueItems"]));
  }
  const kind = kindOf(source.schema) === "array" ? "list" : "map";
  return { kind, from: source.path, itemType: to.type, item };
}

function withAnyItems(shape: SchemaObject): SchemaObject {
  if (kindOf(shape) === "array") return { ...shape, items: true };
  return shape.patternProperties
    ? { ...shape, patternProperties: mapValues(shape.patternProperties, () => true) }
    : { ...shape, additionalProperties: true };
}

/** Whether two different items could come out alike. */
function mayMerge(item: Mapping, source: Place, target: Place, { intent }: Scope): boolean {
  const joinsValues = intent.values.some(({ path, pairs }) => {
    if (!startsWith(path, target.path)) return false;
    const origin = originOf(path, intent.moves)?.slice(source.path.length) ?? [];
    const schemas = schemasAt(source.schema, origin, source.root);
    return pairs.some(
      ([from, to]) =>
        pairs.some(([other, same]) => other !== from && same === to) ||
        (!pairs.some(([other]) => other === to) &&
          schemas.some((schema) => fits(schema, to, source.root))),
    );
  });
  return joinsValues || contains(item, (node) => node.kind === "object" && node.merges);
}
