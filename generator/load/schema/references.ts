import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { DanglingRef, modernise } from "../../../runtime/schema/modernise.js";
import { refName, refTarget, refTo } from "../../../runtime/schema/refs.js";
import {
  inPlaceSchemas,
  mapSubschemas,
  visitSchemas,
  withoutKeywords,
} from "../../../runtime/schema/walk.js";
import type { SchemaFault } from "../../sources/non-json.js";

/** Of schemas inside one another, where each definition stands in place of its first reference. */
const MAX_REFERENCE_DEPTH = 1000;

const TOO_DEEP: SchemaFault = {
  at: [],
  message: `Its references lead more than ${MAX_REFERENCE_DEPTH} schemas deep, which is the limit.`,
  remedy:
    "Leave out definitions that the tool does not need, or describe distant ones as plain objects.",
};

/** References that point at nothing, go round in a circle, or lead too deep. */
export function findReferenceFaults(schema: SchemaObject, isPublished: boolean): SchemaFault[] {
  const places = new Map<string, (string | number)[]>();
  visitSchemas(schema, ({ $ref }, at) => {
    if ($ref !== undefined) places.set($ref, at);
  });
  if (places.size === 0) return [];
  try {
    const modern = modernise(schema);
    if (!isPublished && referenceDepth(modern) > MAX_REFERENCE_DEPTH) return [TOO_DEEP];
    const looping = findLoop(modern);
    if (looping === undefined) return [];
    const message = `"${refName(looping)}" refers to itself before describing any part of a value, so checking it would never end.`;
    return [{ at: [], message, remedy: "Put the reference inside a property or an array." }];
  } catch (error) {
    // Far past the limit, the stack overflows before the depth can be measured.
    if (error instanceof RangeError) return [TOO_DEEP];
    if (error instanceof URIError) {
      return [
        { at: [], message: "A reference holds a broken % escape.", remedy: "Write % as %25." },
      ];
    }
    if (!(error instanceof DanglingRef)) throw error;
    const remedy = "Use the schema itself, Type.Recursive or Type.Module. Nothing is fetched.";
    return [{ at: places.get(error.ref) ?? [], message: error.message, remedy }];
  }
}

function referenceDepth(root: SchemaObject): number {
  const followed = new Set<string>();
  let deepest = 0;
  function descend(schema: Schema, depth: number): Schema {
    deepest = Math.max(deepest, depth);
    if (typeof schema === "boolean") return schema;
    mapSubschemas(schema, (child) => descend(child, depth + 1));
    if (schema.$ref === undefined || followed.has(schema.$ref)) return schema;
    followed.add(schema.$ref);
    return descend(refTarget(schema.$ref, root), depth + 1);
  }
  descend(withoutKeywords(root, "$defs"), 1);
  return deepest;
}

/** A reference that leads back to itself with no step into a field or an item. */
function findLoop(root: SchemaObject): string | undefined {
  const states = new Map<string, "open" | "clear">();
  let looping: string | undefined;
  function follow(schema: Schema): void {
    if (typeof schema === "boolean") return;
    inPlaceSchemas(schema).forEach(follow);
    const { $ref } = schema;
    if ($ref === undefined) return;
    if (states.get($ref) === "open") looping ??= $ref;
    if (states.has($ref)) return;
    states.set($ref, "open");
    follow(refTarget($ref, root));
    states.set($ref, "clear");
  }
  for (const name of Object.keys(root.$defs ?? {})) follow({ $ref: refTo(name) });
  return looping;
}
