// Converts between a schema as it is served and as a person writes it.
import { isRecord } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { checkSchema } from "../../load/schema/check.js";
import { normalise } from "../../load/schema/normalise.js";
import { schemaHash } from "../../support/hash.js";

/** A schema in its place: a field's also says whether the field may be left out. */
export type Slot = { schema: Schema; optional: boolean };

export function slotOf(schema: Schema): Slot {
  return { schema, optional: false };
}

export function fieldSlots({ properties = {}, required = [] }: SchemaObject): Map<string, Slot> {
  return new Map(
    Object.entries(properties).map(([key, schema]) => [
      key,
      { schema, optional: !required.includes(key) },
    ]),
  );
}

export function slotKey({ schema, optional }: Slot): string {
  return `${schemaHash(schema)}${optional ? "?" : ""}`;
}

/** What a value from the user's file would be served as, if it is a TypeBox schema. */
export function servedSlot(value: unknown, verbatim: boolean): Slot | undefined {
  if (!isRecord(value) || !(Symbol.for("TypeBox.Kind") in value)) return undefined;
  if (checkSchema(value).length > 0) return undefined;
  const plain: SchemaObject = JSON.parse(JSON.stringify(value));
  return {
    schema: verbatim ? plain : normalise(plain),
    optional: Symbol.for("TypeBox.Optional") in value,
  };
}

/** Undoes `normalise`, provided that normalising the result gives the served schema again. */
export function asWritten(served: SchemaObject): SchemaObject {
  const written = denormalise(served);
  const isSame =
    checkSchema(written).length === 0 && schemaHash(normalise(written)) === schemaHash(served);
  return isSame ? written : served;
}

function denormalise(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(schema, (child) =>
    typeof child === "boolean" ? child : denormalise(child),
  );
  if (node.properties !== undefined && node.additionalProperties === false)
    return withoutKeywords(node, "additionalProperties");
  const { type, enum: values = [] } = node;
  if (values.length < 2 || !values.every((value) => typeof value === type)) return node;
  const anyOf = values.map((value) => ({ type, const: value }));
  return { ...withoutKeywords(node, "type", "enum"), anyOf };
}
