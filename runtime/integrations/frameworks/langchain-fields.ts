// What a LangChain tool must hold for a provider's package to send it as the run rendered it.
import type { Format } from "../../core/catalog.js";
import { PROVIDERS, type ObjectSchema } from "../../providers/index.js";
import type { Declaration } from "./declarations.js";

type Fields = {
  name: string;
  description: string;
  schema: ObjectSchema;
  extras?: Record<string, unknown>;
};

export function fieldsFor(declared: Declaration, format: Format): Fields {
  const { name, description = "", schema, strict, examples } = declared;
  const traits = PROVIDERS[format].inFrameworks;
  const fields = { name, description, schema: traits.langChainSchema?.(schema) ?? schema };
  if (examples !== undefined) return { ...fields, extras: { input_examples: examples } };
  if (!strict && traits.isOpenAi)
    return { ...fields, extras: { providerToolDefinition: notStrict(fields) } };
  return fields;
}

/**
 * `ChatOpenAI` picks its API for each request. For Responses it sends `strict: null`, which is read as
 * on, unless a key beside `function` says otherwise. For Chat it sends the definition itself, and
 * `toJSON` leaves out that key, which Chat does not have.
 */
function notStrict({ name, description, schema }: Fields): object {
  const forChat = { type: "function", function: { name, description, parameters: schema } };
  return Object.defineProperty({ ...forChat, strict: false }, "toJSON", { value: () => forChat });
}
