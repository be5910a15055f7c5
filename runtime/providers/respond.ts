import { Failed, failure, type CallFailure } from "../call/result.js";
import type { Format } from "../core/catalog.js";
import { isRecord } from "../core/json.js";
import { DEFAULT_LIMITS, type Limits } from "../core/limits.js";
import type { SchemaObject } from "../core/schema-types.js";
import { requireSendable } from "../core/sendable.js";
import { isToolError } from "../core/signals.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { hasContent } from "./content.js";
import { PROVIDERS, type ModelResponse, type ResultMessage } from "./formats/index.js";
import type { FoundCall } from "./replies/dialect.js";
import { toReply, unsendableResult, type Outcome } from "./replies/reply.js";
import { noArguments, takesArguments } from "./replies/no-arguments.js";
import { findRepeats, repeated } from "./replies/repeats.js";
import { endedEarly } from "./stop-reasons.js";
import { isStream, readStream, type ModelStream } from "./streams.js";

/** A call as the provider sent it: `arguments` is JSON text from OpenAI, and a value otherwise. */
export type ModelCall = {
  name: string;
  arguments: unknown;
  id?: string;
  /** The OpenAI namespace or Anthropic toolset that the tool is in. */
  namespace?: string;
};

/** What `respond` needs of a run. */
type RespondPort = {
  limits?: Limits | undefined;
  /** The input schema of the version that the name stands for in this run. */
  inputOf(name: string): SchemaObject | undefined;
  /** Whether the name is one of the toolbox's, in any version, pinned by this run or not. */
  owns(name: string): boolean;
  /** Whether this exception of a tool is for the host. */
  rethrows?(error: unknown): boolean;
  /** Rejects only with an exception that is for the host. */
  dispatch(call: ModelCall): Promise<Outcome>;
  /** Hears of the failures that `dispatch` never saw, such as a cut-off call, to count and log them. */
  report(call: ModelCall, failed: Failed, isOurs: boolean): void;
};

export type RespondOptions = {
  /** How many calls may run at once; 8 unless given. They start, and are answered, in order. */
  concurrency?: number;
  /**
   * What to do with a call to a tool that is not toolpin's. `"refuse"`, the default, answers it with
   * `unknown_tool`. `"skip"` leaves it for you to answer. A function runs it, as a handler would.
   */
  otherTools?: "refuse" | "skip" | ((call: ModelCall) => unknown);
  /** For `openai-responses`: the name of the namespace that you put the run's tools in. */
  namespace?: string;
  /** Once it aborts, no further call starts. */
  signal?: AbortSignal;
};

/** Answers every call in a response. Calls are told apart by position, since ids can repeat. */
export async function respond<F extends Format>(
  format: F,
  given: ModelResponse<F> | ModelStream<F>,
  port: RespondPort,
  { concurrency = 8, otherTools = "refuse", namespace, signal }: RespondOptions = {},
): Promise<ResultMessage<F>[]> {
  if (!(concurrency >= 1)) {
    throw new ToolpinError("invalid_options", `concurrency must be 1 or more, not ${concurrency}.`);
  }
  const { dialect } = PROVIDERS[format];
  const response = isStream(given) ? await readStream(format, given) : given;
  const found = isRecord(response) ? dialect.calls(response, namespace) : undefined;
  if (found === undefined) {
    throw new ToolpinError(
      "invalid_options",
      `This is not a response in the run's format, "${format}". Pass the SDK's whole response, its stream, or an array of all the stream's events, not a part of one.`,
    );
  }
  const cutOff = dialect.cutOff(response);
  const maxCalls = port.limits?.maxCalls ?? DEFAULT_LIMITS.maxCalls;
  const isOurs = (call: FoundCall): boolean => !call.foreign && port.owns(call.name);
  const wanted = otherTools === "skip" ? found.filter(isOurs) : found;
  const repeats = findRepeats(wanted.slice(0, maxCalls), port.limits);

  async function settle(found: FoundCall, call: ModelCall): Promise<Outcome | Failed> {
    if (cutOff !== undefined) return new Failed(endedEarly(cutOff));
    if (repeats.has(found)) return repeated();
    if (found.unreadable !== undefined) return new Failed(unreadable(found.unreadable));
    if (typeof otherTools === "function" && !isOurs(found)) {
      return signal?.aborted ? cancelled() : runOther(otherTools, call, port);
    }
    if (found.foreign) return new Failed(unknownTool());
    if (found.mayLackArguments && takesArguments(port.inputOf(found.name))) {
      return new Failed(noArguments());
    }
    return port.dispatch(call);
  }

  const answers = await mapBounded(wanted, concurrency, async (found, index) => {
    const call = {
      name: found.name,
      arguments: found.arguments,
      ...(found.id && { id: found.id }),
      ...(found.namespace && { namespace: found.namespace }),
    };
    const report = (failed: Failed): void => port.report(call, failed, isOurs(found));
    const settled =
      index < maxCalls || cutOff !== undefined
        ? sendable(await settle(found, call), port.limits)
        : new Failed(tooManyCalls(maxCalls));
    if (settled instanceof Failed) report(settled);
    const outcome = settled instanceof Failed ? settled.failure : settled;
    return { call: found, reply: toReply(outcome, report) };
  });
  return answers.length === 0 ? [] : dialect.messages(answers);
}

function unreadable(message: string): CallFailure {
  return failure("invalid_json", {
    message,
    hint: "Send the call again, with all of its arguments in one JSON object.",
  });
}

function tooManyCalls(maxCalls: number): CallFailure {
  return failure("arguments_too_large", {
    message: `Only the first ${maxCalls} calls of one response are run (limits.maxCalls), so this one was not.`,
    hint: "Send it again in a later response if it is still wanted.",
    retryable: true,
  });
}

function cancelled(): CallFailure {
  return failure("tool_error", {
    message: "The call was cancelled before it started, so nothing was done.",
    hint: "Send it again if it is still wanted.",
    retryable: true,
  });
}

function unknownTool(): CallFailure {
  return failure("unknown_tool", {
    message: "This tool is not available.",
    hint: "Use one of the other tools.",
  });
}

async function runOther(
  run: (call: ModelCall) => unknown,
  call: ModelCall,
  port: RespondPort,
): Promise<Outcome | Failed> {
  try {
    const returned = await run(call);
    const { result, content } = hasContent(returned) ? returned : { result: returned, content: [] };
    return { ok: true, tool: call.name, schema_version: 0, result, content };
  } catch (cause) {
    if (port.rethrows?.(cause)) throw cause;
    if (isToolError(cause)) {
      const { message, hint = "Take this into account before going on.", retryable } = cause;
      return failure("tool_error", { message, hint, retryable });
    }
    const fields = { message: "The tool failed.", hint: "Tell the user that it is not working." };
    return new Failed(failure("handler_error", fields), { cause });
  }
}

/** What `otherTools` returns has had no check yet. */
function sendable(settled: Outcome | Failed, limits: Limits | undefined): Outcome | Failed {
  if (settled instanceof Failed || !settled.ok) return settled;
  try {
    for (const part of [settled.result, settled.content]) requireSendable(part, limits);
    return settled;
  } catch (cause) {
    return unsendableResult(cause, settled);
  }
}

/** After a rejection no more work starts. The first is thrown once the work under way has ended. */
async function mapBounded<Item, Result>(
  items: Item[],
  limit: number,
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const thrown: unknown[] = [];
  // The workers share one iterator, so each item is taken once.
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) {
      if (thrown.length > 0) return;
      try {
        results[index] = await work(item, index);
      } catch (error) {
        thrown.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, drain));
  if (thrown.length > 0) throw thrown[0];
  return results;
}
