// The answer to a call whose handler returned one of MCP's own results.
import {
  downgradeResult,
  Failed,
  labelOf,
  stepsTaken,
  type Limits,
  type ValidCall,
} from "../../../call/index.js";
import { resultFailure } from "../../../call/chain/downgrade.js";
import { failed } from "../../../call/result.js";
import { isRecord, sameJson } from "../../../core/json.js";
import { requireSendable } from "../../../core/sendable.js";
import { ToolError } from "../../../core/signals.js";
import type { Content } from "../../../providers/index.js";
import { memberOf } from "../../handlers.js";
import { failureOf, NEEDS_MCP_CLIENT } from "../exceptions.js";
import { pendingIn } from "./recognise.js";
import { textBlock, textOf, valueIn, withTextRewritten } from "./repeated-text.js";
import type { McpExchange, Pending } from "./types.js";

type Fields = Record<string, unknown>;

/** A value in the caller's version, and the blocks that go with it. */
type Answered = { result: unknown; content?: readonly Content[] };

const OUTSIDE_MCP = {
  input_required: NEEDS_MCP_CLIENT,
  task: {
    message: "The tool started a task, whose result only an MCP client can fetch.",
    hint: "Do not repeat the call: the task may still be running. Tell the user.",
  },
};

/** With an `exchange`, what the MCP client is to get is left there. Never throws. */
export function mcpAnswerOf(
  validCall: ValidCall,
  returned: Fields,
  limits: Limits | undefined,
  exchange: McpExchange | undefined,
): Answered | Failed {
  try {
    const { structuredContent, ...rest } = returned;
    requireSendable(rest, limits);
    const pending = pendingIn(returned);
    if (pending === undefined && returned.isError !== true)
      return completed(validCall, returned, limits, exchange);
    requireSendable(structuredContent, limits);
    if (exchange !== undefined) Object.assign(exchange, { result: returned, pending });
    if (pending === undefined) return reportedFailure(validCall, returned);
    return exchange ? { result: undefined } : unfinished(validCall, pending);
  } catch (cause) {
    return resultFailure(validCall, cause);
  }
}

function completed(
  validCall: ValidCall,
  returned: Fields,
  limits: Limits | undefined,
  exchange: McpExchange | undefined,
): Answered | Failed {
  const { at, from, given } = validCall;
  const { structuredContent } = returned;
  const isStructured = structuredContent !== undefined;
  if (!isStructured && at.output !== undefined) {
    const message = `${labelOf(at)} declares an output, but its result has no structuredContent. Add that, or set isError.`;
    throw new TypeError(message);
  }
  // An older version may have had an output, or an adapter, where this one has only text.
  const isTextRead = !isStructured && (given !== undefined || from.output !== undefined);
  const value = isTextRead ? valueInText(blocksOf(returned)) : structuredContent;
  // An adapter may change what it is given, and a task's result can be fetched again.
  const before = given === undefined ? value : plainCopy(value, limits);
  const result = downgradeResult(validCall, given ? plainCopy(before, limits) : value, limits);
  if (result instanceof Failed) return result;

  const isSame = given === undefined || sameJson(before, plainCopy(result, limits));
  let sent = isSame ? returned : withValue(returned, before, result);
  if (isTextRead && from.output !== undefined && isRecord(result))
    sent = { ...sent, structuredContent: result };
  if (exchange !== undefined) exchange.result = sent;
  // Anyone else is given the value itself, and so needs no text that repeats it.
  const blocks = exchange ? blocksOf(sent) : withTextRewritten(blocksOf(sent), result, undefined);
  // As with `withContent`, the blocks are checked when a reply is made of them.
  const content = blocks.map(withoutMeta) as Content[];
  return content.length > 0 ? { result, content } : { result };
}

/** `returned`, with `after` wherever it had `before`. */
function withValue(returned: Fields, before: unknown, after: unknown): Fields {
  const { structuredContent, ...rest } = returned;
  const blocks = blocksOf(returned);
  const content = withTextRewritten(blocks, before, after);
  // Before 2026-07-28 only an object can be structured, so any other value travels as text.
  const staysStructured =
    structuredContent !== undefined &&
    after !== undefined &&
    (isRecord(after) || !isRecord(before));
  if (staysStructured) return { ...returned, content, structuredContent: after };
  const isInText = withTextRewritten(blocks, before, undefined).length < blocks.length;
  const isSaid = isInText || after === undefined || blocks.some((each) => textOf(each) === after);
  return { ...rest, content: isSaid ? content : [...content, textBlock(after)] };
}

function blocksOf({ content }: Fields): readonly unknown[] {
  return Array.isArray(content) ? content : [];
}

/** Undefined unless there is exactly one text. */
function valueInText(blocks: readonly unknown[]): unknown {
  const [text, another] = blocks.map(textOf).filter((each) => each !== undefined);
  return text === undefined || another !== undefined ? undefined : valueIn(text);
}

function plainCopy(value: unknown, limits: Limits | undefined): unknown {
  requireSendable(value, limits);
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
}

/** `_meta` is for the client's program, and never for a model. */
function withoutMeta(block: unknown): unknown {
  if (!isRecord(block)) return block;
  const { _meta, ...rest } = block;
  return isRecord(rest.resource) ? { ...rest, resource: withoutMeta(rest.resource) } : rest;
}

function reportedFailure(validCall: ValidCall, returned: Fields): Failed {
  const texts = blocksOf(returned).map((block) => memberOf(block, "text"));
  const said = texts.filter((text) => typeof text === "string").join("\n");
  const message = said || JSON.stringify(returned.structuredContent);
  // The text is part of a result, so it goes to the model and stays out of events.
  const reported = new ToolError(message || "The tool reported a failure.");
  const { failure, steps } = failureOf(validCall, reported);
  const cause = new ToolError("The handler returned a result with isError.");
  return new Failed(failure, { cause, steps });
}

function unfinished(validCall: ValidCall, pending: Pending): Failed {
  const cause = new ToolError(
    `The handler returned MCP's ${pending} result to a caller that is no MCP client. Return one only where call.mcp is set.`,
  );
  const diagnosis = { cause, steps: stepsTaken(validCall) };
  return failed("tool_error", validCall.from, OUTSIDE_MCP[pending], diagnosis);
}
