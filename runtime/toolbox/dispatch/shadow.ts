import { Failed, upgradeArguments, type Limits, type ValidCall } from "../../call/index.js";
import { sameJson } from "../../core/json.js";
import { backgroundTimer, positive } from "../../core/time.js";
import type { CallIdentity, Emit, ShadowEvent } from "../events.js";
import type { AnyHandler } from "../handlers.js";
import type { HandlerCall, ShadowLimits, ToolResult } from "../types.js";
import { answerOf } from "./answer.js";
import { failureOf, type MapError } from "./exceptions.js";
import { parseArguments } from "./parse.js";

type Verdict = Pick<ShadowEvent, "outcome" | "agreed" | "error" | "cause">;

/** A live call's arguments, taken before its handler could change them. */
type Copy = { handler: AnyHandler; validCall: ValidCall } & Reading;

/** How the live handler's outcome is read, so that the copy's is read alike. */
type Reading = { mapError: MapError | undefined; isMcp: boolean };

/** None of a call that a split sends on, since `handler` is not that tool's. */
export function copyOf(
  handler: AnyHandler,
  accepted: ValidCall,
  reading: Reading,
): Copy | undefined {
  if (accepted.from.leadsToSplit) {
    const reached = upgradeArguments({ ...accepted, args: structuredClone(accepted.args) });
    if (!(reached instanceof Failed) && reached.at !== accepted.from.top) return undefined;
  }
  const { args, sent } = structuredClone({ args: accepted.args, sent: accepted.sent });
  return { ...reading, handler, validCall: { ...accepted, args, sent, warnings: undefined } };
}

/** Runs copies of live calls after those have been answered. Nothing here reaches a caller. */
export class Shadows {
  readonly #concurrency: number;
  readonly #timeoutMs: number;
  /** A handler that ignores its signal keeps its place, so that stuck work cannot pile up. */
  readonly #running = new Set<AbortController>();

  constructor(
    { concurrency = 16, timeoutMs = 30_000 }: ShadowLimits = {},
    private readonly emit: Emit | undefined,
    private readonly limits?: Limits,
  ) {
    this.#concurrency = positive("shadowLimits.concurrency", concurrency);
    this.#timeoutMs = positive("shadowLimits.timeoutMs", timeoutMs);
  }

  send(copy: Copy, call: HandlerCall<unknown>, live: ToolResult, identity: CallIdentity): void {
    const { tool, version } = copy.validCall.from.top;
    const report = (verdict: Verdict): void =>
      this.emit?.({ type: "shadow", ...identity, shadow: { tool, version }, ...verdict });
    if (this.#running.size >= this.#concurrency) {
      report({ outcome: "skipped", agreed: false });
      return;
    }
    const controller = new AbortController();
    this.#running.add(controller);
    const { context, id, runId, agent, calledAs } = call;
    const shadowCall = { context, signal: controller.signal, id, runId, agent, calledAs };
    const expected = comparableText(live);
    // On a later turn, so that even a handler that blocks lets the live answer go first.
    setTimeout(() => void this.#run(copy, shadowCall, controller, expected, report), 0);
  }

  close(): void {
    for (const controller of this.#running) controller.abort();
  }

  async #run(
    copy: Copy,
    call: HandlerCall<unknown>,
    controller: AbortController,
    expected: string | undefined,
    report: (verdict: Verdict) => void,
  ): Promise<void> {
    const timer = backgroundTimer(() => {
      controller.abort();
      report({ outcome: "timed_out", agreed: false });
    }, this.#timeoutMs);
    const verdict = controller.signal.aborted
      ? undefined
      : compare(await runCopy(copy, call, this.limits), expected);
    clearTimeout(timer);
    this.#running.delete(controller);
    if (verdict !== undefined && !controller.signal.aborted) report(verdict);
  }
}

async function runCopy(
  copy: Copy,
  call: HandlerCall<unknown>,
  limits?: Limits,
): Promise<ToolResult | Failed> {
  const { handler, mapError } = copy;
  const exchange = copy.isMcp ? {} : undefined;
  const validCall = upgradeArguments(copy.validCall);
  if (validCall instanceof Failed) return validCall;
  const { parser } = validCall.at;
  // With no signal, so that a refinement that is stuck keeps its place as a handler does.
  const parsed = parser ? await parseArguments(parser, validCall) : { value: validCall.args };
  if (parsed instanceof Failed) return parsed;
  try {
    call.signal.throwIfAborted();
    return answerOf(validCall, await handler(parsed.value, call), limits, exchange);
  } catch (cause) {
    return failureOf(validCall, cause, { mapError, exchange });
  }
}

function compare(outcome: ToolResult | Failed, expected: string | undefined): Verdict {
  const actual = comparableText(outcome instanceof Failed ? outcome.failure : outcome);
  const agreed =
    actual !== undefined &&
    expected !== undefined &&
    sameJson(JSON.parse(actual), JSON.parse(expected));
  if (!(outcome instanceof Failed)) return { outcome: "ok", agreed };
  return { outcome: "failed", agreed, error: outcome.failure.error, cause: outcome.cause };
}

/** What two answers must share to agree. As text, because the caller may go on to change its own. */
function comparableText(answer: ToolResult): string | undefined {
  try {
    const { content } = answer;
    return JSON.stringify(answer.ok ? { result: answer.result, content } : answer.error);
  } catch {
    // A result that is not JSON agrees with nothing.
    return undefined;
  }
}
