export { hasContent, withContent, type Content, type WithContent } from "./content.js";
export type { StrictMode } from "./examples.js";
export { withLegalHeaders } from "./formats/mcp/headers.js";
export { onlyObjects } from "./formats/mcp/list.js";
export { metadataForClients } from "./formats/mcp/metadata.js";
export { outputForClients } from "./formats/mcp/schemas.js";
export { findUnsupported, RENDERER, renderTools, shownInput, strictModeOf } from "./render.js";
export { strayArgumentsKey, type FoundCall } from "./replies/dialect.js";
export { noArguments, takesArguments } from "./replies/no-arguments.js";
export { findRepeats, repeated } from "./replies/repeats.js";
export { mcpResult } from "./formats/mcp/calls.js";
export { FOR_REPLY, replyText, toReply, toReplyWithNoRun, type Reply } from "./replies/reply.js";
export { respond, type ModelCall, type RespondOptions } from "./respond.js";
export { earlyStopReason, endedEarly } from "./stop-reasons.js";
export { assembleResponse, type AssembledResponse, type ModelStream } from "./streams.js";
export { strictSpeller } from "./strict/spell.js";
export { undoArguments } from "./strict/undo.js";
export type { ObjectSchema, ShownTool, Undo } from "./tool-list.js";
export { describeUnsupported, type Unsupported } from "./unsupported.js";
export {
  PROVIDERS,
  type ModelResponse,
  type ResultMessage,
  type ToolList,
} from "./formats/index.js";
