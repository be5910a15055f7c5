// Translates between Chat Completions and the AI SDK's language model specification (2 to 4).
// The model is called directly: `generateText` would parse the arguments and retry on its own.
import {
  isJsonObject,
  isRecord,
  own,
  type Json,
  type JsonObject,
} from "../../../../runtime/core/json.js";
import { Failure } from "./failure.js";
import { MALFORMED_CALL, type Completion, type ModelRequest, type Sampling } from "./types.js";

export type LanguageModel = {
  specificationVersion: string;
  provider: string;
  modelId: string;
  doGenerate(options: object): PromiseLike<Generated>;
};

type Part = {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: string;
  providerExecuted?: boolean;
  providerMetadata?: JsonObject;
};

type Tokens = number | { total?: number } | undefined;

type Generated = {
  content: Part[];
  finishReason: string | { unified: string; raw?: string };
  usage?: { inputTokens: Tokens; outputTokens: Tokens };
};

const FINISH_REASONS: Record<string, string> = {
  "tool-calls": "tool_calls",
  "content-filter": "content_filter",
};

export async function generate(
  model: LanguageModel,
  request: ModelRequest,
  { temperature, maxTokens }: Sampling,
  abortSignal: AbortSignal,
): Promise<Completion> {
  const tools = records(request.tools).map(({ function: declared }) => {
    const { parameters, ...rest } = isRecord(declared) ? declared : {};
    return { type: "function", ...rest, inputSchema: parameters };
  });
  const generated = await model.doGenerate({
    // A copy, since a middleware may edit what it is given.
    ...structuredClone({
      prompt: toPrompt(records(request.messages), model.specificationVersion),
      ...(tools.length > 0 && { tools, toolChoice: { type: "auto" } }),
    }),
    temperature,
    maxOutputTokens: maxTokens,
    abortSignal,
  });
  return toCompletion(generated);
}

function toCompletion({ content, finishReason, usage }: Generated): Completion {
  const { unified, raw } =
    typeof finishReason === "string" ? { unified: finishReason, raw: undefined } : finishReason;
  // Gemini's MALFORMED_FUNCTION_CALL is the model's own mistake, which eval is there to count.
  if (unified === "error" && raw !== MALFORMED_CALL)
    throw new Failure("server-error", `The answer ended in an error (${raw ?? "no reason given"})`);
  const parts = content.filter(
    ({ type, providerExecuted }) =>
      ["text", "reasoning", "tool-call"].includes(type) && providerExecuted !== true,
  );
  const text = parts.map((part) => (part.type === "text" ? (part.text ?? "") : "")).join("");
  const calls = parts
    .filter(({ type }) => type === "tool-call")
    .map(({ toolCallId = "", toolName = "", input = "" }) => ({
      id: toolCallId,
      type: "function",
      function: { name: toolName, arguments: input },
    }));
  const message: JsonObject = { role: "assistant", content: text || null };
  if (calls.length > 0) message.tool_calls = calls;
  // Anthropic and Google refuse a next turn that lacks the signatures of the model's reasoning.
  if (parts.some(({ providerMetadata }) => providerMetadata !== undefined))
    message.provider_content = parts;
  const choice = { index: 0, message, finish_reason: chatFinishReason(unified, raw) };
  const [input, output] = [usage?.inputTokens, usage?.outputTokens].map((tokens) =>
    typeof tokens === "object" ? tokens.total : tokens,
  );
  return {
    response: { object: "chat.completion", choices: [choice] },
    ...(input !== undefined && output !== undefined && { usage: { input, output } }),
  };
}

function chatFinishReason(unified: string, raw: string | undefined): string | null {
  // `null` is how a whole response names no reason.
  if (["other", "error", "unknown"].includes(unified)) return raw ?? null;
  return own(FINISH_REASONS, unified) ?? unified;
}

type Fields = Record<string, unknown>;

function toPrompt(messages: Fields[], specification: string): Fields[] {
  const toolNames = new Map<unknown, unknown>();
  const prompt: Fields[] = [];
  let results: Fields[] = [];
  for (const message of messages) {
    const { role, content } = message;
    if (role === "system" || role === "developer") {
      prompt.push({ role: "system", content: textOf(content) });
    } else if (role === "user") {
      prompt.push({ role, content: partsOf(content).map((part) => userPart(part, specification)) });
    } else if (role === "assistant") {
      const parts = assistantParts(message);
      for (const { toolCallId, toolName } of parts) toolNames.set(toolCallId, toolName);
      if (parts.length > 0) prompt.push({ role, content: parts });
    } else if (role === "tool") {
      // Gemini wants all the results of a turn in one message.
      if (prompt.at(-1)?.role !== "tool") prompt.push({ role, content: (results = []) });
      results.push({
        type: "tool-result",
        toolCallId: message.tool_call_id,
        toolName: toolNames.get(message.tool_call_id) ?? "",
        output: { type: "text", value: textOf(content) },
      });
    } else {
      throw unsupported(`A message with the role "${String(role)}"`);
    }
  }
  return prompt;
}

function assistantParts({ content, tool_calls, provider_content }: Fields): Fields[] {
  if (Array.isArray(provider_content)) {
    return records(provider_content).map(({ providerMetadata, input, ...part }) => ({
      ...part,
      ...(part.type === "tool-call" && { input: inputOf(input) }),
      providerOptions: providerMetadata,
    }));
  }
  const text = textOf(content);
  const calls = records(tool_calls).map(({ id, function: called }) => {
    if (!isRecord(called)) throw unsupported("A call that is not a function's");
    const input = inputOf(called.arguments);
    return { type: "tool-call", toolCallId: id, toolName: called.name, input };
  });
  return text === "" ? calls : [{ type: "text", text }, ...calls];
}

/** Providers take only an object here, so a malformed call is shown with none, as the SDK shows it. */
function inputOf(written: unknown): unknown {
  if (typeof written !== "string") return written ?? {};
  try {
    const input: Json = JSON.parse(written);
    return isJsonObject(input) ? input : {};
  } catch {
    return {};
  }
}

function userPart(part: Fields, specification: string): Fields {
  const url = isRecord(part.image_url) ? part.image_url.url : undefined;
  if (typeof url !== "string") return { type: "text", text: textOf([part]) };
  const [prefix, mediaType] = /^data:([^;,]+);base64,/.exec(url) ?? [];
  if (prefix === undefined) throw unsupported("An image that is not a data: URL");
  const data = url.slice(prefix.length);
  return { type: "file", mediaType, data: specification === "v4" ? { type: "data", data } : data };
}

function textOf(content: unknown): string {
  const texts = partsOf(content).map(({ type, text, refusal }) => {
    const written = text ?? refusal;
    if (typeof written !== "string") throw unsupported(`A part of the type "${String(type)}"`);
    return written;
  });
  return texts.join("\n");
}

function partsOf(content: unknown): Fields[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : records(content);
}

function records(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

function unsupported(what: string): Failure {
  return new Failure("request", `${what} cannot be sent through --module`);
}
