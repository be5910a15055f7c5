// One folder for each provider. Their types are structural copies of the SDKs', so that toolpin
// depends on none of them.
import type { Format } from "../../core/catalog.js";
import type { FrameworkTraits } from "../framework-traits.js";
import type { Listing } from "../listing.js";
import type { Dialect } from "../replies/dialect.js";
import type { ListShape } from "../stored/list-shape.js";
import type { MessageReader } from "../stored/messages.js";
import * as anthropic from "./anthropic/index.js";
import * as bedrock from "./bedrock/index.js";
import * as geminiInteractions from "./gemini-interactions/index.js";
import * as gemini from "./gemini/index.js";
import * as mcp from "./mcp/index.js";
import * as openaiChat from "./openai-chat/index.js";
import * as openaiResponses from "./openai-responses/index.js";

// Where two can read a stored message, the earlier one does.
const MODULES = {
  mcp,
  "openai-chat": openaiChat,
  "gemini-interactions": geminiInteractions,
  "openai-responses": openaiResponses,
  anthropic,
  gemini,
  bedrock,
};

export type Modules = typeof MODULES;

type ListEntry<F extends Format> = ReturnType<Modules[F]["listing"]["list"]>[number];

/** The value of a request's `tools`; for Bedrock, of its `toolConfig.tools`. */
export type ToolList<F extends Format> = ListEntry<F>[];

/** The whole response of a format's SDK; for MCP, the `params` of a `tools/call` request. */
export type ModelResponse<F extends Format> = Parameters<Modules[F]["dialect"]["calls"]>[0];

/** What is appended to the conversation; for MCP, the result of the request. */
export type ResultMessage<F extends Format> = ReturnType<Modules[F]["dialect"]["messages"]>[number];

type Provider<F extends Format> = {
  listing: Listing<ListEntry<F>>;
  dialect: Dialect<ModelResponse<F>, ResultMessage<F>>;
  listShape: ListShape;
  messageReader: MessageReader;
  inFrameworks: FrameworkTraits;
};

export const PROVIDERS: { [F in Format]: Provider<F> } = MODULES;
