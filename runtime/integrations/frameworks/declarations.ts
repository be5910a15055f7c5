import type { Format } from "../../core/catalog.js";
import type { JsonObject } from "../../core/json.js";
import type { ObjectSchema, ToolList } from "../../providers/index.js";

/** One tool of a run, out of its provider's envelope. */
export type Declaration = {
  name: string;
  description?: string;
  schema: ObjectSchema;
  strict?: boolean;
  /** Only where the provider has a field for them. Elsewhere they are in the description. */
  examples?: JsonObject[];
};

/** A framework adds its own envelope, but the schemas stay as they were rendered for the provider. */
export function declarationsOf(tools: ToolList<Format>): Declaration[] {
  return tools.flatMap((entry) => {
    if ("functionDeclarations" in entry) {
      return entry.functionDeclarations.map((tool) => declare(tool, tool.parametersJsonSchema));
    }
    if ("toolSpec" in entry) return declare(entry.toolSpec, entry.toolSpec.inputSchema.json);
    if ("function" in entry) return declare(entry.function, entry.function.parameters);
    if ("parameters" in entry) return declare(entry, entry.parameters);
    if ("input_schema" in entry) return declare(entry, entry.input_schema);
    return declare(entry, entry.inputSchema);
  });
}

type Listed = Pick<Declaration, "name" | "description" | "strict"> & {
  input_examples?: JsonObject[];
};

function declare(tool: Listed, schema: ObjectSchema): Declaration {
  const { name, description, strict, input_examples: examples } = tool;
  return { name, description, schema, strict, examples };
}

/** Keywords that give an object no member. */
const MEMBERLESS = ["type", "title", "description", "$schema", "required"];

export function hasNoArguments({ schema }: Declaration): boolean {
  const { properties = {}, additionalProperties = false, ...rest } = schema;
  const isBare = Object.keys(rest).every((keyword) => MEMBERLESS.includes(keyword));
  return isBare && additionalProperties === false && Object.keys(properties).length === 0;
}
