import type { FrameworkTraits } from "../../framework-traits.js";

export { dialect } from "./calls.js";
export { listing } from "./list.js";
export { listShape, messageReader } from "./stored.js";

export const inFrameworks: FrameworkTraits = {
  mayReachResponses: true,
  isOpenAi: true,
  langChainBlock: (block) =>
    block.type === "text"
      ? { type: "input_text", text: block.text }
      : { type: "input_image", image_url: `data:${block.mimeType};base64,${block.data}` },
};
