// A model behind an OpenAI-compatible URL.
import { isJsonObject, own, type Json } from "../../../../runtime/core/json.js";
import { inputError } from "../../../support/problem.js";
import { parseEndpoint } from "../../import/address.js";
import { Failure, httpFailure } from "./failure.js";
import type { Completion, ModelRequest, Provider, Sampling } from "./types.js";

export type EndpointOptions = { url: string; model: string; apiKeyEnv?: string };

const OWN_KEY = "TOOLPIN_API_KEY";
const MAX_RESPONSE_BYTES = 16 * 2 ** 20;
const NOT_A_COMPLETION = "The response is not a finished chat completion";

export function openEndpoint(options: EndpointOptions, sampling: Sampling): Provider {
  const { model } = options;
  const { url, headers, secrets } = parseEndpoint(options.url, [], "http://localhost:8080/v1");
  url.pathname = url.pathname.replace(/(?:\/chat\/completions)?\/?$/, "/chat/completions");
  const key = headers.has("authorization") ? undefined : findKey(url, options.apiKeyEnv);
  if (key !== undefined) headers.set("authorization", `Bearer ${key.value}`);
  headers.set("content-type", "application/json");
  // Every compatible server knows the older name, but OpenAI's reasoning models refuse it.
  let limitName = "max_tokens";

  async function send(request: ModelRequest, signal: AbortSignal): Promise<Completion> {
    const sent = {
      model,
      messages: request.messages,
      // OpenAI refuses an empty list.
      tools: request.tools.length > 0 ? request.tools : undefined,
      temperature: sampling.temperature,
      [limitName]: sampling.maxTokens,
    };
    const body = JSON.stringify(sent);
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      signal,
      redirect: "manual",
    });
    const text = await readBody(response);
    const { status } = response;
    if (response.ok) return readCompletion(text, response.headers);
    if (status === 400 && "max_tokens" in sent && /use .?max_completion_tokens/i.test(text)) {
      limitName = "max_completion_tokens";
      return send(request, signal);
    }
    throw httpFailure(status, response.headers, text);
  }

  return {
    label: `${model} at ${url.origin}`,
    identity: JSON.stringify([url.href, model]),
    secrets: key === undefined ? secrets : [...secrets, key.value],
    remedies: {
      key:
        key === undefined
          ? `Put the key in ${OWN_KEY}, or name its variable with --api-key-env. OPENAI_API_KEY is sent unasked only to OpenAI.`
          : `Check the key in ${key.variable}.`,
      address:
        "Check --model, and that --url is the base URL of a running server, which usually ends in /v1.",
    },
    send,
  };
}

/** A provider's own variable is set for other programs too, so it goes only to that provider. */
export function findKey(url: URL, named?: string): { variable: string; value: string } | undefined {
  const usual = url.origin === "https://api.openai.com" ? [OWN_KEY, "OPENAI_API_KEY"] : [OWN_KEY];
  for (const variable of named === undefined ? usual : [named]) {
    const value = own(process.env, variable)?.trim();
    if (!value) continue;
    if (/^[ -~]+$/.test(value)) return { variable, value };
    throw inputError({
      code: "bad-usage",
      file: variable,
      message: "The key has a line break, or another character that a header cannot hold.",
      remedy: "Set the variable to the key alone.",
    });
  }
  if (named === undefined) return undefined;
  // The name is not repeated, since it may be the key itself.
  throw inputError({
    code: "bad-usage",
    file: "--api-key-env",
    message: "No environment variable of this name is set.",
    remedy: "Set it, and pass its name, without a $.",
  });
}

async function readBody({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Failure("request", "The response is over 16 MiB");
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function readCompletion(text: string, headers: Headers): Completion {
  let response: Json;
  try {
    response = JSON.parse(text);
  } catch {
    if (text.trimStart().startsWith("<"))
      throw new Failure("address", "The response is a web page");
    throw new Failure("server-error", "The response is not JSON");
  }
  if (!isJsonObject(response)) throw new Failure("server-error", NOT_A_COMPLETION);
  const choice = Array.isArray(response.choices) ? response.choices[0] : undefined;
  // A gateway that has already sent status 200 reports its upstream's failure in the body.
  const error = response.error ?? (isJsonObject(choice) ? choice.error : undefined);
  if (error) {
    const code = isJsonObject(error) ? Number(error.code) : NaN;
    throw httpFailure(code >= 400 && code < 600 ? code : 500, headers, JSON.stringify({ error }));
  }
  if (!isJsonObject(choice) || !isJsonObject(choice.message) || choice.finish_reason === "error")
    throw new Failure("server-error", NOT_A_COMPLETION);
  const counts = isJsonObject(response.usage) ? response.usage : {};
  const { prompt_tokens: input, completion_tokens: output } = counts;
  const isCounted = typeof input === "number" && typeof output === "number";
  return { response, ...(isCounted && { usage: { input, output } }) };
}
