export { backfilled, defineAgents, defineTool, dropped, renamed, renamedValues } from "./define.js";
export { refuse, todo, ToolError } from "./signals.js";
export { ToolpinError } from "./toolpin-error.js";
