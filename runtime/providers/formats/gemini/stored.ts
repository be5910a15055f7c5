// Google's Python SDK writes every key in snake case.
import { isRecord } from "../../../core/json.js";
import type { ListShape } from "../../stored/list-shape.js";
import {
  callIn,
  resultIn,
  textOf,
  type Body,
  type MessageReader,
  type Place,
} from "../../stored/messages.js";
import { messageIn } from "../../stored/speech.js";
import { fromGeminiSchema, hasGeminiType } from "./openapi-schema.js";

const LISTS = ["functionDeclarations", "function_declarations"];

export const listShape: ListShape = {
  // Of the SDK's request.
  envelopes: ["config"],
  lists: LISTS,
  inputKeys: ["parametersJsonSchema", "parameters_json_schema"],
  outputKeys: ["responseJsonSchema", "response_json_schema", "response"],
  schemaLanguage: {
    isUsed: (schema, key, listKey) =>
      (key === "parameters" || key === "response") &&
      (LISTS.includes(listKey) || hasGeminiType(schema)),
    toJsonSchema: fromGeminiSchema,
  },
};

export const messageReader: MessageReader = {
  call(item, at) {
    const key = ["functionCall", "function_call"].find((name) => isRecord(item[name]));
    if (key === undefined) return undefined;
    return callIn(item[key], [...at, key], { format: "gemini", argumentsKey: "args" });
  },
  result(item, at) {
    for (const key of ["functionResponse", "function_response"]) {
      const holder = item[key];
      if (!isRecord(holder)) continue;
      const body = bodyOf(holder.response, [...at, key, "response"]);
      return { ...resultIn(holder, [...at, key], holder.id, "response"), body };
    }
    return undefined;
  },
  message: (item, at) =>
    !item.role && at.at(-2) === "contents" ? messageIn(item, at, "user") : undefined,
  request(item) {
    if (item.contents === undefined) return undefined;
    const config = isRecord(item.config) ? item.config : item;
    const system = config.systemInstruction ?? config.system_instruction;
    return {
      system: isRecord(system) ? (system.parts ?? [system]) : system,
      prompt: textOf(item.contents),
      isContinued: Boolean(config.cachedContent ?? config.cached_content),
    };
  },
};

/** toolpin writes `{ output }`, and Google's own SDKs `{ result }`. Anything else is the result. */
function bodyOf(response: unknown, at: Place): Body {
  const keys = isRecord(response) ? Object.keys(response) : [];
  const wrapper = keys.length === 1 ? keys.find((key) => /^(output|result)$/.test(key)) : undefined;
  return { at, value: response, wrapper };
}
