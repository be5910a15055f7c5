// Servers read `format` in their own ways: Pydantic's date-time needs no zone, and Zod's URL may hold
// any letter. What worked without the proxy must work through it, so there a format is only a hint.
import type { CompiledVersion, Contract } from "../../../../runtime/core/catalog.js";
import type { Schema, SchemaObject } from "../../../../runtime/core/schema-types.js";
import { fits } from "../../../../runtime/schema/faults.js";
import { modernise } from "../../../../runtime/schema/modernise.js";
import { mapSubschemas, withoutKeywords } from "../../../../runtime/schema/walk.js";

export function ignoringFormats(compiled: CompiledVersion): CompiledVersion {
  if (!compiled.contract.includes('"format"')) return compiled;
  const loosely = (side: "input" | "output"): ((value: unknown) => boolean) => {
    let root: SchemaObject | undefined;
    return (value) => {
      root ??= withoutFormats(modernise(contractOf(compiled)[side] ?? {}));
      return fits(root, value, root);
    };
  };
  const [input, output] = [loosely("input"), loosely("output")];
  return {
    ...compiled,
    acceptsInput: (value) => compiled.acceptsInput(value) || input(value),
    ...(compiled.acceptsOutput && {
      acceptsOutput: (value: unknown) => compiled.acceptsOutput?.(value) || output(value),
    }),
  };
}

function contractOf({ contract }: CompiledVersion): Contract {
  return JSON.parse(contract);
}

function withoutFormats(schema: SchemaObject): SchemaObject {
  return mapSubschemas(withoutKeywords(schema, "format"), (child): Schema =>
    typeof child === "boolean" ? child : withoutFormats(child),
  );
}
