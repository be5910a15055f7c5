import { vi } from "vitest";
import type { Format } from "../../runtime/core/catalog.js";
import {
  findUnsupported,
  renderTools,
  respond,
  type ShownTool,
} from "../../runtime/providers/index.js";
import { responses } from "./responses.js";

export const text = { type: "string" };
export const whole = { type: "integer" };
export const textOrNull = { type: ["string", "null"] };

export function object(properties: object, required: string[] = [], more: object = {}) {
  return { type: "object", properties, required, additionalProperties: false, ...more };
}

/** A tool whose input is served as written, as an imported one is. */
export function tool(input: object, more: Partial<ShownTool> = {}, contract = {}): ShownTool {
  return {
    name: "stock_v1",
    tool: "stock",
    version: 1,
    contract: {
      description: "Count stock.",
      input: JSON.parse(JSON.stringify(input)),
      ...contract,
    },
    ...more,
  };
}

export function schemaIn(entry) {
  return (
    entry.inputSchema ??
    entry.parameters ??
    entry.input_schema ??
    entry.function?.parameters ??
    entry.toolSpec?.inputSchema.json ??
    entry.functionDeclarations[0].parametersJsonSchema
  );
}

export function served(format: Format, input: object, strict = false) {
  return schemaIn(renderTools(format, [tool(input)], { strict }).tools[0]);
}

export function faults(format: Format, input: object, strict = false) {
  return findUnsupported(format, [tool(input)], { strict });
}

export function undoOf(shown: ShownTool, format: Format = "openai-chat", renderer?: number) {
  return (
    renderTools(format, [shown], { strict: true, renderer }).undo.get(shown.name) ??
    ((args) => args)
  );
}

/** A run that has one tool, `stock`, and gives every call to it this outcome. */
export function portGiving(outcome: object) {
  return {
    owns: (name) => name === "stock",
    dispatch: vi.fn(async (_call) => ({
      ok: true,
      tool: "stock",
      schema_version: 1,
      ...outcome,
    })),
    report: vi.fn(),
  };
}

export function answer(format: Format, outcome: object) {
  const call = { id: "c1", name: "stock", args: {} };
  const response = format === "mcp" ? { name: call.name } : responses[format]([call]);
  return respond(format, response, portGiving(outcome));
}
