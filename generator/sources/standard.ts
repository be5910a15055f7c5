// Any library that implements Standard JSON Schema: https://standardschema.dev/json-schema
import { isRecord } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Library, Notes, Side } from "./library.js";

type Export = (options: { target: string; libraryOptions?: object }) => SchemaObject;
type StandardProperties = { vendor: string; validate?: unknown; jsonSchema?: Record<Side, Export> };

/** An ArkType schema is a function. */
export function standardOf(value: unknown): StandardProperties | undefined {
  if (!isRecord(value) && typeof value !== "function") return undefined;
  // z.toJSONSchema() returns plain JSON, with this property hidden on it.
  const isHidden = Object.getOwnPropertyDescriptor(value, "~standard")?.enumerable === false;
  if (isHidden && "$schema" in value) return undefined;
  return Reflect.get(value, "~standard");
}

export function exportStandard(
  schema: object,
  side: Side,
  notes: Notes,
  libraryOptions?: object,
): SchemaObject {
  const properties = standardOf(schema);
  if (properties?.jsonSchema !== undefined)
    return properties.jsonSchema[side]({ target: "draft-2020-12", libraryOptions });
  notes.refuse(
    [],
    `This ${properties?.vendor} schema does not implement Standard JSON Schema, so it has no JSON form.`,
    "Upgrade the library, wrap the schema in its Standard JSON Schema adapter, or give its JSON Schema instead.",
  );
  return {};
}

export const standard: Library = {
  recognises: (schema) => typeof standardOf(schema)?.validate === "function",
  toJson: exportStandard,
  alwaysParses: true,
  // Neither is known, and each is the safe guess.
  strips: true,
  sorts: true,
};

/** The standard lets a schema have a JSON form and no way to parse. */
export const standardJsonOnly: Library = {
  recognises: (schema) => standardOf(schema) !== undefined,
  toJson: exportStandard,
};
