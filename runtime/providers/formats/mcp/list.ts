import { metadataOf, type ToolMetadata } from "../../../core/metadata.js";
import type { Schema, SchemaObject } from "../../../core/schema-types.js";
import { declaredTypes } from "../../../schema/keywords.js";
import { modernise } from "../../../schema/modernise.js";
import { unionKeywords } from "../../../schema/view/index.js";
import { asObjectSchema, type Listing, type Named } from "../../listing.js";
import { flatten } from "../../schema/frozen.js";
import type { ObjectSchema, RenderedTool } from "../../tool-list.js";
import { metadataForClients } from "./metadata.js";
import { inputForClients, outputForClients } from "./schemas.js";

type McpTool = Named &
  ToolMetadata & {
    inputSchema: ObjectSchema;
    outputSchema?: ObjectSchema;
  };

export const listing: Listing<McpTool> = {
  label: "MCP",
  // The specification only advises on names, and an adopted server must keep those it has.
  name: { pattern: /./s, rule: "any text" },
  loose: (input) => input,
  list: (tools) => tools.map(mcpTool),
  respell: forClients,
  earlier: { 1: { respell: undefined } },
};

/** The official clients refuse a whole list for one tool's spelling. */
function forClients({ shown, input, ...rest }: RenderedTool): RenderedTool {
  const { output } = shown.contract;
  const contract = { ...shown.contract, output: output && outputForClients(output) };
  return {
    ...rest,
    shown: { ...shown, ...metadataForClients(shown), contract },
    input: asObjectSchema(inputForClients(input)),
  };
}

function mcpTool({ shown, description, input }: RenderedTool): McpTool {
  const { name, contract } = shown;
  const { title, ...metadata } = structuredClone(metadataOf(shown));
  const { output } = contract;
  return {
    name,
    ...(title !== undefined && { title }),
    ...(description !== undefined && { description }),
    inputSchema: input,
    // Before revision 2026-07-28, any other kind of output schema makes a client refuse the list.
    ...(output && onlyObjects(output) && { outputSchema: asObjectSchema(output) }),
    ...metadata,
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
