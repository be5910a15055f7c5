export { hasContent, withContent, type Content, type WithContent } from "./content.js";
export { onlyObjects } from "./envelopes.js";
export { findUnsupported, RENDERER, renderTools, shownInput } from "./render.js";
export { strayArgumentsKey } from "./replies/dialect.js";
export { mcpResult } from "./replies/mcp.js";
export { FOR_REPLY, replyText, toReply, type Outcome, type Reply } from "./replies/reply.js";
export {
  respond,
  type ModelCall,
  type ModelResponse,
  type RespondOptions,
  type ResultMessage,
} from "./respond.js";
export { undoArguments } from "./strict/undo.js";
export type { ObjectSchema, ShownTool, ToolList, Undo } from "./tool-list.js";
export { describeUnsupported, type Unsupported } from "./unsupported.js";
export { PROVIDERS } from "./capabilities.js";
