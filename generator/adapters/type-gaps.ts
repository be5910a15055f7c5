// Where tsc cannot see what the schemas prove, since a type says less, or more, than its schema.
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fieldsOf, isMap } from "../../runtime/schema/view/index.js";
import {
  acceptsAnything,
  alternativesOf,
  assertionText,
  itemOf,
  kindOf,
  literalsOf,
} from "./shapes.js";

type Rooted = { schema: Schema; root: SchemaObject };

/** Whether a value that is valid on both sides may still fail to compile. Errs towards yes. */
export function typesMayDisagree(source: Rooted, target: Rooted): boolean {
  const seen = new Map<Schema, Set<Schema>>();

  function disagree(from: Schema, to: Schema): boolean {
    const met = seen.get(from) ?? new Set<Schema>();
    if (met.has(to) || acceptsAnything(to, target.root)) return false;
    seen.set(from, met.add(to));
    if (assertionText(from, source.root) === assertionText(to, target.root)) return false;
    const [sent, wanted] = [alternativesOf(from, source.root), alternativesOf(to, target.root)];
    return (
      sent.some((shape) => hasRoughType(shape, source.root)) ||
      wanted.some((shape) => hasRoughType(shape, target.root)) ||
      sent.some((one) => wanted.some((other) => shapesDisagree(one, other)))
    );
  }

  function shapesDisagree(from: SchemaObject, to: SchemaObject): boolean {
    // Without a `type`, `properties` is typed as an object, though it lets any other value pass.
    if (kindOf(from) !== kindOf(to)) return to.type === undefined && to.properties !== undefined;
    const [item, wantedItem] = [itemOf(from), itemOf(to)];
    if (item !== undefined && wantedItem !== undefined) return disagree(item, wantedItem);
    // Beside fields, all other keys are typed `unknown`.
    if (isMap(from) && isMap(to)) return true;
    const wantedFields = fieldsOf(to);
    return [...fieldsOf(from)].some(([name, field]) =>
      disagree(field, wantedFields.get(name) ?? wantedItem ?? true),
    );
  }

  return disagree(source.schema, target.schema);
}

function hasRoughType(shape: SchemaObject, root: SchemaObject): boolean {
  const literals = literalsOf(shape, root);
  if (literals !== undefined) return literals.length !== (shape.enum ?? literals).length;
  const kind = kindOf(shape);
  if (kind === "string" || kind === "number") return false;
  const fields = fieldsOf(shape);
  return (
    kind === undefined ||
    ["not", "allOf", "enum", "const", "prefixItems"].some((keyword) => keyword in shape) ||
    (kind === "object" && (shape.required ?? []).some((name) => !fields.has(name)))
  );
}
