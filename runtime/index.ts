export { backfilled, defineAgents, defineTool, dropped, renamed, renamedValues } from "./define.js";
export { refuse, todo, ToolError } from "./signals.js";
export { ToolpinError } from "./toolpin-error.js";
export { sunset } from "./fleet/sunset.js";
export { memoryStore } from "./store/memory.js";
export { withContent } from "./formats/index.js";

export type {
  CallFailure,
  CallSuccess,
  CallWarning,
  ErrorCode,
  ErrorDetail,
  Limits,
  WarningCode,
} from "./call/index.js";
export type { Format, Scheme, VersionId } from "./catalog.js";
export type { Change, ToolDefinition, VersionDefinition } from "./define.js";
export type { SunsetOptions, SunsetReport } from "./fleet/sunset.js";
export type {
  Content,
  ModelCall,
  ModelResponse,
  ObjectSchema,
  RespondOptions,
  ResultMessage,
  ToolList,
  WithContent,
} from "./formats/index.js";
export type { Json, JsonObject } from "./json.js";
export type { RoutingSource } from "./routing/source.js";
export type { WrittenRouting as RoutingTable } from "./routing/table.js";
export type { Batch as StoreBatch, Store } from "./store/store.js";
export type { Checkpoint } from "./toolbox/checkpoint.js";
export type { CallEvent, ToolboxEvent } from "./toolbox/events.js";
export type {
  Bundle,
  CallOptions,
  DispatchOptions,
  Handler,
  HandlerCall,
  Prepared,
  Run,
  StartOptions,
  ToolCall,
  Toolbox,
  ToolboxOptions,
  ToolResult,
} from "./toolbox/types.js";
export type { ToolpinErrorCode } from "./toolpin-error.js";
