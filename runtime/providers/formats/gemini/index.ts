import type { FrameworkTraits } from "../../framework-traits.js";
import { asGeminiParameters } from "./parameters.js";

export { dialect } from "./calls.js";
export { listing } from "./list.js";
export { listShape, messageReader } from "./stored.js";

export const inFrameworks: FrameworkTraits = {
  // LangChain's Gemini packages send `parameters`, not `parametersJsonSchema`.
  langChainSchema: asGeminiParameters,
};
