export type { ChatMessage } from "../../replay/cases/chat.js";
export type { Case } from "./case.js";
export { readCases } from "./read.js";
