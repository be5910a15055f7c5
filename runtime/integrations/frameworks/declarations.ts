import type { Format } from "../../core/catalog.js";
import type { ObjectSchema, ToolList } from "../../providers/index.js";

/** One tool of a run, out of its provider's envelope. */
export type Declaration = {
  name: string;
  description?: string;
  schema: ObjectSchema;
  strict?: boolean;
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
    return declare(entry, "input_schema" in entry ? entry.input_schema : entry.inputSchema);
  });
}

function declare(tool: Omit<Declaration, "schema">, schema: ObjectSchema): Declaration {
  return { name: tool.name, description: tool.description, schema, strict: tool.strict };
}
