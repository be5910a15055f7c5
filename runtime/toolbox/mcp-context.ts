/** toolpin/mcp adds the installed SDKs' types here, so that no other program has to load them. */
export interface McpRequestContexts {}

/** What the MCP SDK gives a tool under `registerTool`: v2's `ServerContext`, or v1's `extra`. */
export type McpRequestContext = [keyof McpRequestContexts] extends [never]
  ? unknown
  : McpRequestContexts[keyof McpRequestContexts];
