import type { Schema, SchemaObject } from "../../schema/types.js";
import { mapSubschemas, withoutKeywords } from "../../schema/walk.js";

/**
 * An output schema without what makes the official clients throw away a valid result, after the
 * handler has run. The toolbox still checks results against the whole schema.
 */
export function forClients(schema: SchemaObject): SchemaObject {
  const misread = [
    // They divide in floating point, so 19.99 is no multiple of 0.01.
    ...(Number.isInteger(schema.multipleOf) ? [] : ["multipleOf"]),
    // The v1 client reads draft-07, in which `items` covers a tuple's own members too.
    ...(schema.prefixItems === undefined ? [] : ["items"]),
  ];
  return mapSubschemas(withoutKeywords(schema, ...misread), (child, [keyword]): Schema => {
    // To loosen a condition could refuse more.
    const isCondition = keyword === "not" || keyword === "if";
    return typeof child === "boolean" || isCondition ? child : forClients(child);
  });
}
