// What a framework's package for a provider does with tools and results, as captured on loopback.
import type { Content } from "./content.js";
import type { ObjectSchema } from "./tool-list.js";

export type TextOrImage = Extract<Content, { type: "text" | "image" }>;

export type FrameworkTraits = {
  /** The tools may be sent to OpenAI's Responses, which reads a missing `strict` as on. */
  mayReachResponses?: boolean;
  /** The model is known to be OpenAI's, so LangChain can be given a tool in OpenAI's own shape. */
  isOpenAi?: boolean;
  /** The API takes only text in a tool's result. */
  takesOnlyText?: boolean;
  /** The schema for LangChain, where its package sends another field than the list's own. */
  langChainSchema?(schema: ObjectSchema): ObjectSchema;
  /** A block of a result with images. Without it, LangChain's package would send base64 as text. */
  langChainBlock?(this: void, block: TextOrImage): { type: string };
};
