import type { JsonObject } from "../../../../runtime/core/json.js";

/** In the form of Chat Completions. */
export type ModelRequest = { messages: readonly object[]; tools: readonly object[] };

export type Usage = { input: number; output: number };

/** `response` is a chat completion, with each call's arguments as the model wrote them. */
export type Completion = { response: JsonObject; usage?: Usage };

/** The finish reason of an answer whose call the provider could not read. The name is Gemini's. */
export const MALFORMED_CALL = "MALFORMED_FUNCTION_CALL";

export type Answer = ({ ok: true; cached: boolean } & Completion) | { ok: false; error: string };

/** The provider chooses any setting that is left out. */
export type Sampling = { temperature?: number; maxTokens?: number };

/** One way to reach a model. */
export type Provider = {
  /** Safe to print. */
  label: string;
  /** Changes whenever the answers might. It may hold a key, so only its hash is stored. */
  identity: string;
  /** Secrets, which must not appear in any message. */
  secrets: string[];
  /** What the user should check when the provider refuses the key, or knows no such model. */
  remedies: { key: string; address: string };
  /** Makes one attempt. */
  send(request: ModelRequest, signal: AbortSignal): Promise<Completion>;
};
