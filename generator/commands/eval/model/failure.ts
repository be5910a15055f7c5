// Why an attempt failed, and so whether another is worth making.
import { isRecord } from "../../../../runtime/core/json.js";
import { messageOf } from "../../../support/problem.js";
import { describeFailure } from "../../import/address.js";
import { retryAfter } from "./retry-after.js";

export type FailureKind =
  /** The key is missing or refused. */
  | "key"
  /** The account has no credit left. */
  | "credit"
  /** There is no such model or path, or it takes no such setting. */
  | "address"
  | "unreachable"
  | "rate-limit"
  /** A timeout, a lost connection or an overloaded server. */
  | "unavailable"
  /** The server failed, perhaps because of what this request holds. */
  | "server-error"
  /** This request was refused, and would be again. Others may pass. */
  | "request";

export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** How long the provider asked us to wait. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

/** The model answered, but the server could not read its call, and sent an error in its place. */
export class MalformedCall extends Error {}

/**
 * Groq's codes, then the words of llama.cpp, Ollama and Bedrock. llama.cpp's "Failed to parse tool
 * call arguments" is not among them: it is about a call in the request.
 */
const MALFORMED =
  /^(?:tool_use_failed|output_parse_failed) |Failed to parse input at pos|error parsing tool call|invalid sequence as part of ToolUse/i;
const NO_CREDIT = /insufficient_quota|credit balance is too low/i;
/** Google and xAI refuse a key with status 400. */
const BAD_KEY = /API key not valid|(?:invalid|incorrect)[ _]API[ _]key/i;
const BAD_MODEL =
  /model_not_found|unsupported_parameter|(?:invalid|unknown) model|not a valid model|\bmodel \S+ (?:not found|does not exist)|does not support tools/i;
const UNREACHABLE =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH)$|CERT|SSL|TLS|UNABLE_TO_VERIFY|CONNECT_TIMEOUT/;
const CONNECTION_LOST = /^(?:ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_|HPE_)/;

export function httpFailure(
  status: number,
  headers: Headers,
  body: string,
): Failure | MalformedCall {
  const { said, code } = readError(body);
  const reason = status < 400 ? "a redirect, which is not followed" : said;
  const message = reason === "" ? `HTTP ${status}` : `HTTP ${status}: ${reason}`;
  // The rest of the body may quote the prompt or the model, which can say anything.
  const text = `${code} ${said}`;
  if (MALFORMED.test(text)) return new MalformedCall(message);
  return new Failure(kindOf(status, text), message, retryAfter(headers, body, status));
}

/** Reads what `fetch` or an AI SDK provider threw. */
export function failureOf(thrown: unknown): Failure | MalformedCall {
  if (thrown instanceof Failure || thrown instanceof MalformedCall) return thrown;
  if (!isRecord(thrown)) return new Failure("request", messageOf(thrown));
  const { statusCode, responseHeaders, responseBody, name } = thrown;
  if (typeof statusCode === "number" && statusCode >= 300) {
    const headers = Object.entries(isRecord(responseHeaders) ? responseHeaders : {});
    return httpFailure(
      statusCode,
      new Headers(headers.map(([key, value]): [string, string] => [key, String(value)])),
      typeof responseBody === "string" ? responseBody : messageOf(thrown),
    );
  }
  if (name === "AI_LoadAPIKeyError" || name === "AI_LoadSettingError")
    return new Failure("key", messageOf(thrown));
  const code = systemCode(thrown);
  const reason = describeFailure(thrown).reason || code;
  // fetch gives no code when it refuses a port that belongs to another protocol.
  if (UNREACHABLE.test(code) || reason === "bad port") return new Failure("unreachable", reason);
  if (CONNECTION_LOST.test(code)) return new Failure("unavailable", reason);
  return new Failure("request", messageOf(thrown));
}

function kindOf(status: number, text: string): FailureKind {
  if (status === 500) return "server-error";
  if (status === 408 || status === 409 || status > 501) return "unavailable";
  if (status === 402 || NO_CREDIT.test(text)) return "credit";
  if (status === 429) return "rate-limit";
  // OpenRouter answers 403 to a single prompt that its moderation flags.
  if (status === 403 && /flagged|moderation/i.test(text)) return "request";
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return "key";
  if (status < 400 || [404, 405, 501].includes(status) || BAD_MODEL.test(text)) return "address";
  return "request";
}

function systemCode(error: unknown): string {
  const seen = new Set<unknown>();
  for (let cause = error; isRecord(cause) && !seen.has(cause); cause = cause.cause) {
    if (typeof cause.code === "string") return cause.code;
    seen.add(cause);
  }
  return "";
}

/** A web page is left out, since it repeats the address that was asked for. */
function readError(body: string): { said: string; code: string } {
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    return { said: body.trimStart().startsWith("<") ? "" : body.trim(), code: "" };
  }
  if (Array.isArray(value)) value = value[0];
  if (isRecord(value)) value = value.error ?? value;
  const code = isRecord(value) && typeof value.code === "string" ? value.code : "";
  if (isRecord(value)) value = value.message ?? value.detail ?? value;
  return { said: typeof value === "string" ? value : (JSON.stringify(value) ?? ""), code };
}
