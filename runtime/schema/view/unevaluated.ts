import type { Json } from "../../core/json.js";
import { keysOf, valueAt, type Path } from "../../core/path.js";
import type { SchemaObject } from "../../core/schema-types.js";
import { fieldSchemas, type Fault } from "../faults.js";
import type { Matcher } from "./matcher.js";
import { branchListsOf, partsOf } from "./parts.js";
import type { Shape } from "./shape.js";

const MOST_FAULTS = 12;

/**
 * The fields and items that `unevaluatedProperties: false` or `unevaluatedItems: false` refuses
 * whichever branches apply. One that only some branch describes is not found.
 */
export function unevaluatedFaults(root: Shape, args: Json, matcher: Matcher): Fault[] {
  const faults: Fault[] = [];
  const visit = (unchosen: Shape, holder: Json, at: Path): void => {
    if (typeof holder !== "object" || holder === null) return;
    const shape = unchosen.choose(holder, matcher);
    const keyword = Array.isArray(holder) ? "unevaluatedItems" : "unevaluatedProperties";
    const schema = shape.parts.find((part) => part[keyword] === false);
    const parts = schema && possibleParts(schema, shape.root);
    for (const key of keysOf(holder)) {
      if (faults.length === MOST_FAULTS) return;
      const [path, value = null] = [[...at, key], valueAt(holder, [key])];
      if (schema && !parts?.some((part) => describes(part, key))) {
        faults.push({ path, keyword, schema, value });
      } else {
        visit(typeof key === "string" ? shape.field(key) : shape.item(key), value, path);
      }
    }
  };
  visit(root, args, []);
  return faults;
}

/** The schema objects that may apply to the same value as `schema`. */
function possibleParts(schema: SchemaObject, root: SchemaObject): SchemaObject[] {
  // A set, which is iterated as it grows, so that a cycle of references ends.
  const parts = new Set(partsOf([schema], root));
  for (const part of parts) {
    const conditional = [part.if, part.then, part.else].filter((each) => each !== undefined);
    const dependent = Object.values(part.dependentSchemas ?? {});
    const inner = [...branchListsOf(part).flat(), ...conditional, ...dependent];
    for (const found of partsOf(inner, root)) parts.add(found);
  }
  return [...parts];
}

function describes(part: SchemaObject, key: string | number): boolean {
  if (typeof key === "number") {
    const rest = part.items ?? part.contains ?? part.unevaluatedItems;
    return Boolean(rest) || key < (part.prefixItems?.length ?? 0);
  }
  const rest = part.additionalProperties ?? part.unevaluatedProperties;
  return Boolean(rest) || fieldSchemas(part, key).length > 0;
}
