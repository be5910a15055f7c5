export type { Case, ChatMessage, ChatToolCall } from "./case.js";
export { readCases } from "./read.js";
