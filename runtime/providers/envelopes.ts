import type { Format } from "../core/catalog.js";
import type { Schema, SchemaObject } from "../core/schema-types.js";
import { declaredTypes } from "../schema/keywords.js";
import { modernise } from "../schema/modernise.js";
import { unionKeywords } from "../schema/view/index.js";
import { flatten } from "./schema/frozen.js";
import type { ObjectSchema, RenderedTool, ToolList } from "./tool-list.js";

type Envelope<F extends Format> = (tools: RenderedTool[], strict: boolean) => ToolList<F>;

/** How each provider wants a list of tools spelled. The order of keys here is part of the bytes. */
export const ENVELOPES: { [F in Format]: Envelope<F> } = {
  mcp: (tools) => tools.map(mcpTool),
  "openai-chat": (tools, strict) =>
    tools.map((tool) => ({
      type: "function",
      function: { ...named(tool), parameters: tool.input, ...(strict && { strict }) },
    })),
  // Left unsaid, `strict` is on in this API, and optional fields come back as 0 or "".
  "openai-responses": (tools, strict) =>
    tools.map((tool) => ({ type: "function", ...named(tool), parameters: tool.input, strict })),
  anthropic: (tools, strict) =>
    tools.map((tool) => ({ ...named(tool), input_schema: tool.input, ...(strict && { strict }) })),
  gemini: (tools) => {
    const declared = tools.map((tool) => ({ ...named(tool), parametersJsonSchema: tool.input }));
    return declared.length === 0 ? [] : [{ functionDeclarations: declared }];
  },
  bedrock: (tools, strict) =>
    tools.map((tool) => ({
      toolSpec: { ...named(tool), inputSchema: { json: tool.input }, ...(strict && { strict }) },
    })),
};

/** A copy that shares nothing with the contract, with the root type that every provider needs. */
export function asObjectSchema(schema: SchemaObject): ObjectSchema {
  return JSON.parse(JSON.stringify({ ...schema, type: "object" }));
}

/** Bedrock refuses an empty description. */
function named({ shown, description }: RenderedTool): { name: string; description?: string } {
  return { name: shown.name, ...(description && { description }) };
}

function mcpTool({ shown, description, input }: RenderedTool): ToolList<"mcp">[number] {
  const { name, title, annotations, _meta, contract } = shown;
  const { output } = contract;
  return {
    name,
    ...(title !== undefined && { title }),
    ...(description !== undefined && { description }),
    inputSchema: input,
    // Before revision 2026-07-28, any other kind of output schema makes a client refuse the list.
    ...(output && onlyObjects(output) && { outputSchema: asObjectSchema(output) }),
    ...(annotations && { annotations: structuredClone(annotations) }),
    ...(_meta && { _meta: structuredClone(_meta) }),
  };
}

/** Whether every result is an object. */
export function onlyObjects(output: SchemaObject): boolean {
  const root = modernise(output);
  const isObject = (schema: Schema): boolean => {
    const node = flatten(schema, root);
    const types = declaredTypes(node);
    if (types !== undefined) return types.every((type) => type === "object");
    const [keyword] = unionKeywords(node);
    return keyword ? (node[keyword] ?? []).every(isObject) : node.properties !== undefined;
  };
  return isObject(root);
}
