export {
  backfilled,
  converted,
  dropped,
  renamed,
  renamedValues,
  returned,
  reused,
  sameMeaning,
} from "./core/changes.js";
export { defineAgents, defineTool } from "./core/define.js";
export { withChanges } from "./core/shared-changes.js";
export { refuse, todo, ToolError } from "./core/signals.js";
export { ToolpinError } from "./core/toolpin-error.js";
export { sunset } from "./operations/fleet/sunset.js";
export { asMcpResult, McpProtocolError } from "./toolbox/dispatch/mcp/signals.js";
export { memoryStore } from "./store/memory.js";
export { assembleResponse, withContent } from "./providers/index.js";

export type {
  CallFailure,
  CallSuccess,
  CallWarning,
  ErrorCode,
  ErrorDetail,
  Limits,
  WarningCode,
} from "./call/index.js";
export type { Format, Scheme, VersionId } from "./core/catalog.js";
export type { Change } from "./core/changes.js";
export type {
  ShortToolDefinition,
  ToolDefinition,
  VersionDefinition,
  VersionedToolDefinition,
} from "./core/define.js";
export type { SunsetOptions, SunsetReport } from "./operations/fleet/sunset.js";
export type {
  AssembledResponse,
  Content,
  ModelCall,
  ModelResponse,
  ModelStream,
  ObjectSchema,
  RespondOptions,
  ResultMessage,
  ToolList,
  WithContent,
} from "./providers/index.js";
export type { Json, JsonObject } from "./core/json.js";
export type { RoutingSource } from "./routing/source.js";
export type { WrittenRouting as RoutingTable } from "./routing/table.js";
export type { Batch as StoreBatch, Store } from "./store/store.js";
export type { Checkpoint } from "./toolbox/runs/checkpoint.js";
export type { CallEvent, ToolboxEvent } from "./toolbox/events.js";
export type {
  AccessRequest,
  Approved,
  Authorize,
  Bundle,
  CallOptions,
  DispatchOptions,
  Handler,
  HandlerCall,
  Migrated,
  MigrateOptions,
  MovedPin,
  Prepared,
  Run,
  StartOptions,
  ToolCall,
  Toolbox,
  ToolboxOptions,
  ToolResult,
} from "./toolbox/types.js";
export type { ToolpinErrorCode, UnservedPin } from "./core/toolpin-error.js";
export type { ToolMetadata } from "./core/metadata.js";
