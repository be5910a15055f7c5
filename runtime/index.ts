export { backfilled, defineAgents, defineTool, dropped, renamed, renamedValues } from "./define.js";
export { refuse, todo, ToolError } from "./signals.js";
export { ToolpinError } from "./toolpin-error.js";
export { sunset } from "./fleet/sunset.js";
export { memoryStore } from "./store/memory.js";
export { withContent } from "./formats/index.js";

export type { CallFailure, CallWarning, ErrorCode } from "./call/index.js";
export type { Format, Scheme } from "./catalog.js";
export type { SunsetOptions, SunsetReport } from "./fleet/sunset.js";
export type {
  Content,
  ModelResponse,
  ResultMessage,
  ToolList,
  WithContent,
} from "./formats/index.js";
export type { RoutingSource } from "./routing/source.js";
export type { WrittenRouting as RoutingTable } from "./routing/table.js";
export type { Batch as StoreBatch, Store } from "./store/store.js";
export type { Checkpoint } from "./toolbox/checkpoint.js";
export type { ToolboxEvent } from "./toolbox/events.js";
export type {
  Bundle,
  Handler,
  HandlerCall,
  Prepared,
  Run,
  ToolCall,
  Toolbox,
  ToolboxOptions,
  ToolResult,
} from "./toolbox/types.js";
