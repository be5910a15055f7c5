import type { MessageReader } from "../messages.js";
import { modelMessageReader, uiMessageReader } from "./ai.js";
import { langChainReader } from "./langchain.js";
import { agentsReader } from "./openai-agents.js";
import { openTelemetryReader } from "./opentelemetry.js";

/** These are asked before the providers' readers, since they borrow the providers' keys. */
export const FRAMEWORK_READERS: readonly MessageReader[] = [
  uiMessageReader,
  modelMessageReader,
  langChainReader,
  agentsReader,
  openTelemetryReader,
];
