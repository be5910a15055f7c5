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

/** For a source's root, the pairs of assertion texts that are known to agree. */
const agreeing = new WeakMap<SchemaObject, Map<string, Set<string>>>();

/** Whether a value that is valid on both sides may still fail to compile. Errs towards yes. */
export function typesMayDisagree(source: Rooted, target: Rooted): boolean {
  const seen = agreeing.get(source.root) ?? new Map<string, Set<string>>();

  function disagree(from: Schema, to: Schema): boolean {
    const [given, asked] = [assertionText(from, source.root), assertionText(to, target.root)];
    const met = seen.get(given) ?? new Set<string>();
    if (given === asked || met.has(asked) || acceptsAnything(to, target.root)) return false;
    seen.set(given, met.add(asked));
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

  const verdict = disagree(source.schema, target.schema);
  // A search that found a disagreement has left some of the pairs that it saw unchecked.
  if (verdict) agreeing.delete(source.root);
  else agreeing.set(source.root, seen);
  return verdict;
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
