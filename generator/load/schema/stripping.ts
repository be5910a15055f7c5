// Zod and Valibot drop the keys that an object does not declare. Serving objects closed refuses such
// a call first. This finds the two places where closing is not enough.
import { own } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { declaredTypes, isListed, listedBy } from "../../../runtime/schema/keywords.js";
import { modernise } from "../../../runtime/schema/modernise.js";
import { dereference } from "../../../runtime/schema/refs.js";
import { restOf } from "../../../runtime/schema/view/index.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import type { SchemaFault } from "../../sources/non-json.js";
import { mergeIntersection } from "./merge.js";

/** `exported` is what the library wrote, in which an object that strips is one that is not closed. */
export function findStrippedFields(exported: SchemaObject, served: SchemaObject): SchemaFault[] {
  const faults: SchemaFault[] = [];
  visitSchemas(served, (node, at) => {
    if (faults.length > 0 || !strips(node)) return;
    faults.push({
      at,
      message:
        "This object cannot be merged with the rest of its intersection, so a field that neither declares would be dropped in silence.",
      remedy: "Write them as one object, for example with .extend().",
    });
  });
  const root = modernise(exported);
  visitSchemas(root, ({ anyOf = [] }, at) => {
    const field = anyOf.flatMap((later, index) =>
      anyOf.slice(0, index).flatMap((earlier) => droppedField(earlier, later, root) ?? []),
    )[0];
    if (field === undefined) return;
    faults.push({
      at,
      message: `An earlier member of this union also accepts a value with ${field}, which it would drop in silence.`,
      remedy: "Make the members strict objects, or give them a field that tells them apart.",
    });
  });
  return faults;
}

function strips(node: SchemaObject): boolean {
  return node.properties !== undefined && restOf(node) === undefined;
}

/** A field of a value of `later` that `earlier` could accept and drop. */
function droppedField(
  earlier: Schema,
  later: Schema,
  root: SchemaObject,
  met = new Set<string>(),
): string | undefined {
  if (earlier === later || isMetAgain(earlier, later, met)) return undefined;
  for (const [reader, sent] of overlaps(earlier, later, root)) {
    const names = Object.keys(sent.properties ?? {});
    if (strips(reader)) {
      const dropped = names.find((name) => own(reader.properties, name) === undefined);
      if (dropped !== undefined) return `the field ${JSON.stringify(dropped)}`;
      if (restOf(sent)) return "undeclared fields";
    }
    const positions = Math.max(reader.prefixItems?.length ?? 0, sent.prefixItems?.length ?? 0) + 1;
    const parts = [
      ...Object.keys({ ...sent.properties, ...reader.properties }).map((name) =>
        [reader, sent].map((node) => own(node.properties, name) ?? restOf(node)),
      ),
      [restOf(reader), restOf(sent)],
      ...Array.from({ length: positions }, (_, index) =>
        [reader, sent].map((node) => node.prefixItems?.[index] ?? node.items),
      ),
    ];
    for (const [readerPart, sentPart] of parts) {
      if (!readerPart || !sentPart) continue;
      const dropped = droppedField(readerPart, sentPart, root, met);
      if (dropped !== undefined) return dropped;
    }
  }
  return undefined;
}

/** The pairs of their branches that may share a value, where `later` is served closed. */
function overlaps(
  earlier: Schema,
  later: Schema,
  root: SchemaObject,
  met = new Set<string>(),
): [SchemaObject, SchemaObject][] {
  const mayShare = (reader: SchemaObject, sent: SchemaObject): boolean => {
    const [readTypes, sentTypes] = [reader, sent].map((node) =>
      declaredTypes(node)?.map((type) => (type === "integer" ? "number" : type)),
    );
    if (readTypes && sentTypes && !readTypes.some((type) => sentTypes.includes(type))) return false;
    const [readValues, sentValues] = [listedBy(reader), listedBy(sent)];
    if (readValues && sentValues) return sentValues.some((value) => isListed(readValues, value));
    return [...new Set([...(reader.required ?? []), ...(sent.required ?? [])])].every((name) => {
      const readField = own(reader.properties, name) ?? restOf(reader) ?? true;
      const sentField = own(sent.properties, name) ?? restOf(sent) ?? !strips(sent);
      if (readField === false || sentField === false) return false;
      if (isMetAgain(readField, sentField, met)) return true;
      return overlaps(readField, sentField, root, met).length > 0;
    });
  };
  return branchesOf(earlier, root).flatMap((reader) =>
    branchesOf(later, root).flatMap((sent): [SchemaObject, SchemaObject][] =>
      mayShare(reader, sent) ? [[reader, sent]] : [],
    ),
  );
}

function branchesOf(schema: Schema, root: SchemaObject): SchemaObject[] {
  const node = mergeIntersection(dereference(schema, root), root);
  return (node.anyOf ?? node.oneOf)?.flatMap((branch) => branchesOf(branch, root)) ?? [node];
}

/** Only a reference can lead back to a pair. */
function isMetAgain(first: Schema, second: Schema, met: Set<string>): boolean {
  if (![first, second].some((part) => typeof part === "object" && part.$ref !== undefined))
    return false;
  const pair = JSON.stringify([first, second]);
  return met.size === met.add(pair).size;
}
