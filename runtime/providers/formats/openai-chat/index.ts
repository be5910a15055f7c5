import type { FrameworkTraits } from "../../framework-traits.js";

export { dialect } from "./calls.js";
export { listing } from "./list.js";
export { listShape, messageReader } from "./stored.js";

export const inFrameworks: FrameworkTraits = {
  mayReachResponses: true,
  isOpenAi: true,
  takesOnlyText: true,
};
