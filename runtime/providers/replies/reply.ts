import { Failed, failure, type CallFailure, type CallResult } from "../../call/result.js";
import { isJsonText, isRecord, sameJson, type Json } from "../../core/json.js";
import { ResultTooLarge } from "../../core/sendable.js";
import { contentAsText, mediaOf, type Content } from "../content.js";
import { isToldInRun, isToldWithNoRun, jsonWithWarnings } from "./warnings.js";
import { wellFormedBlock, wellFormedJson } from "./well-formed.js";

/** The outcome of a call, with the content that its handler gave to `withContent`. */
export type Outcome = CallResult & { content?: readonly Content[] };

/** What the model is told about one call, in no provider's spelling yet. */
export type Reply = {
  failed: boolean;
  /** The result or the error, as plain JSON; absent when the handler returned nothing. */
  value?: Json;
  /** In place of `value`, a result that only repeats `content`: a model would get its images as text. */
  repeated?: Json;
  /** `value` as text. Never blank, which some providers refuse. */
  text: string;
  content: Content[];
  /** Only those that the model is told. */
  warnings: string[];
};

/** Never throws: a result that cannot be sent is a `result_invalid` failure, given to `onInvalid`. */
export function toReply(outcome: Outcome, onInvalid?: (failed: Failed) => void): Reply {
  if (!outcome.ok) return failureReply(outcome);
  try {
    return {
      failed: false,
      ...(repeatsContent(outcome.result, outcome.content)
        ? { ...serialise(undefined), repeated: serialise(outcome.result).value }
        : serialise(outcome.result)),
      content: (outcome.content ?? []).map(wellFormedBlock).filter(isWorthSending),
      warnings: (outcome.warnings ?? []).filter(isToldInRun).map(({ message }) => message),
    };
  } catch (cause) {
    const invalid = unsendableResult(cause, outcome);
    onInvalid?.(invalid);
    return failureReply(invalid.failure);
  }
}

/** For a caller with no run, whose protocol carries warnings in blocks of their own. */
export function toReplyWithNoRun(outcome: Outcome): Reply {
  const reply = toReply(outcome);
  if (!outcome.ok || reply.failed) return reply;
  const told = (outcome.warnings ?? []).filter(isToldWithNoRun);
  return { ...reply, warnings: told.map(({ message }) => message) };
}

export function unsendableResult(cause: unknown, outcome?: Outcome): Failed {
  const reason = cause instanceof ResultTooLarge ? `: ${cause.message}` : ".";
  const invalid = failure("result_invalid", {
    tool: outcome?.tool,
    schema_version: outcome?.schema_version,
    message: `The tool ran, but its result cannot be returned${reason}`,
    hint: "Do not repeat the call: it may have taken effect.",
  });
  return new Failed(invalid, { cause });
}

/** Spread into a call's options, so that a result that `toReply` would refuse counts as a failure. */
export const FOR_REPLY = {
  vet(outcome: Outcome): Failed | undefined {
    let invalid: Failed | undefined;
    toReply(outcome, (failed) => (invalid = failed));
    return invalid;
  },
};

function serialise(result: unknown): Pick<Reply, "value" | "text"> {
  if (result === undefined) return { text: "Done." };
  const text = wellFormedJson(result);
  const value: Json = JSON.parse(text);
  return { value, text: typeof value === "string" && value.trim() !== "" ? value : text };
}

/** As `{ content: [image] }` does, which server-filesystem's `read_media_file` returns. */
function repeatsContent(result: unknown, content: readonly Content[] = []): boolean {
  return (
    content.length > 0 &&
    isRecord(result) &&
    Array.isArray(result.content) &&
    sameJson(result, { content })
  );
}

function isWorthSending(block: Content): boolean {
  return (mediaOf(block)?.data ?? contentAsText(block).trim()) !== "";
}

/** Leaves out what is there for programs, and details that the message already gives. */
function failureReply({ error, message, details = [], hint, retryable }: CallFailure): Reply {
  const unsaid = details.filter((detail) => !message.includes(detail.message));
  const value = {
    error,
    message,
    ...(unsaid.length > 0 && { details: unsaid }),
    hint,
    ...(retryable && { retryable }),
  };
  return { failed: true, ...serialise(value), content: [], warnings: [] };
}

/** The result, then its content, then its warnings. */
export function replyBlocks({ value, text, content, warnings }: Reply): Content[] {
  const first: Content[] =
    value === undefined && content.length > 0 ? [] : [{ type: "text", text }];
  return [...first, ...content, ...warnings.map(warningBlock)];
}

export function warningBlock(message: string): Content {
  return { type: "text", text: `Warning: ${message}` };
}

/** The whole reply, for a provider that takes only text. Warnings go inside a result that is JSON. */
export function replyText(reply: Reply): string {
  return replyBlocks(withWarningsInside(reply)).map(contentAsText).join("\n\n");
}

/** The reply, with its warnings moved into its result if that is JSON or a string of JSON text. */
function withWarningsInside(reply: Reply): Reply {
  if (reply.warnings.length === 0 || !isJsonText(reply.text)) return reply;
  const text = jsonWithWarnings(reply.text, reply.warnings);
  const value: Json = typeof reply.value === "string" ? text : JSON.parse(text);
  return { ...reply, value, text, warnings: [] };
}
