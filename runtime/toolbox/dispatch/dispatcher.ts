// Every call takes this path, so timing and events are skipped when there is no listener.
import { Failed, failed, type Limits } from "../../call/index.js";
import { untilAborted } from "../../core/abort.js";
import type { LiveRouting } from "../../routing/live.js";
import type { Counter, Lease } from "../../store/counter.js";
import type { StoreLink } from "../../store/link.js";
import type { Telemetry } from "../../store/telemetry.js";
import type { CallEvent, Emit } from "../events.js";
import type { Directory } from "../resolve/directory.js";
import { FilteredDirectory } from "../resolve/filtered.js";
import type { Route, Routes } from "../resolve/routes.js";
import { inCallersTerms } from "../resolve/wording.js";
import type { HandlerCall, Prepared, ToolCall, ToolResult } from "../types.js";
import { ask, shownToRules, type AnyAuthorize } from "./access.js";
import type { Admission, Admitted } from "./admission.js";
import { answerOf, handlerCall } from "./answer.js";
import { callEvent, identify, type Named } from "./call-event.js";
import { failureOf, type MapError } from "./exceptions.js";
import { InFlight, type Epoch } from "./in-flight.js";
import { asMcpResult } from "./mcp/signals.js";
import type { McpExchange } from "./mcp/types.js";
import { parseArguments } from "./parse.js";
import { howToRethrow, type IsPause, type Rethrow } from "./rethrow.js";
import { copyOf, type Shadows } from "./shadow.js";

/** Who is calling: a run, or anyone who uses a scheme's names. */
export type Caller = {
  readonly directory: Directory;
  readonly agent: string | undefined;
  readonly lease: Lease | undefined;
};

export type AnyCallOptions = {
  context?: unknown;
  signal?: AbortSignal | undefined;
  approved?: unknown;
  /** From a transport: fails a result that it could not send, before the call is counted. */
  vet?: (result: ToolResult) => Failed | undefined;
  exchange?: McpExchange;
  isPause?: IsPause | undefined;
};

/** A call that is admitted and counted, and has not been answered yet. */
type OpenCall = {
  readonly caller: Caller;
  readonly call: ToolCall;
  readonly options: AnyCallOptions | undefined;
  readonly signal: AbortSignal | undefined;
  readonly startedAt: number | undefined;
  readonly admitted: Admitted;
  readonly given: HandlerCall<unknown>;
  readonly counter: Counter;
  readonly epoch: Epoch;
  /** What a shadow handler will be sent. */
  copy: ReturnType<typeof copyOf> | undefined;
};

type Parts = {
  routes: Routes;
  routing: LiveRouting;
  admission: Admission;
  authorize: AnyAuthorize | undefined;
  mapError: MapError | undefined;
  rethrow: Rethrow | undefined;
  link: StoreLink;
  shadows: Shadows;
  emit: Emit | undefined;
  telemetry: Telemetry | undefined;
  limits: Limits | undefined;
};

export class Dispatcher {
  readonly inFlight = new InFlight();
  /**
   * An own handler can run a call that cannot be upgraded, and so cannot be prepared. A caller who
   * has been told that such a call fails has asked nobody to approve it, so it must not run. This
   * holds the leases of such runs, and the dispatcher itself for callers with no run.
   */
  readonly #reliesOnPrepare = new WeakSet<object>();

  constructor(private readonly parts: Parts) {}

  get limits(): Limits | undefined {
    return this.parts.limits;
  }

  rethrows(error: unknown): boolean {
    return howToRethrow(error, this.parts.rethrow) !== false;
  }

  dispatch(anyone: Caller, call: ToolCall, options?: AnyCallOptions): Promise<ToolResult> {
    const { routes, telemetry } = this.parts;
    const allowed = options?.exchange?.allowed;
    const caller = allowed
      ? { ...anyone, directory: new FilteredDirectory(anyone.directory, routes, allowed) }
      : anyone;
    if (telemetry === undefined) return this.#serve(caller, call, options);
    return telemetry.trace(identify(caller, call), () => this.#serve(caller, call, options));
  }

  prepare(caller: Caller, call: ToolCall): Prepared {
    this.parts.routing.tick();
    const admitted = this.#admit(caller, call);
    if ("failure" in admitted) return inCallersTerms(caller.directory, admitted.failure);
    const shown = shownToRules(admitted);
    if (shown instanceof Failed) {
      this.#reliesOnPrepare.add(caller.lease ?? this);
      return inCallersTerms(caller.directory, shown.failure);
    }
    const { validCall, flag } = admitted;
    const warnings = [...(validCall.warnings ?? []), ...(flag ? [flag] : [])];
    return { ok: true, ...shown, ...(warnings.length > 0 && { warnings }) };
  }

  /** Counts and reports a call that runs no handler. */
  refuse(caller: Caller, call: ToolCall, refusal: Failed, startedAt?: number): ToolResult {
    const counter = this.#counterFor(refusal.failure, caller.agent);
    counter.begin(caller.lease);
    return this.#conclude(caller, call, counter, refusal, startedAt);
  }

  #admit(caller: Caller, call: ToolCall, approved?: unknown): Admitted | Failed {
    const admitted = this.parts.admission.admit(caller.directory, call, approved);
    if ("failure" in admitted || admitted.validCall.at.next === undefined) return admitted;
    const shown = this.#reliesOnPrepare.has(caller.lease ?? this) && shownToRules(admitted);
    return shown instanceof Failed ? shown : admitted;
  }

  /** The stages of a call. What few calls need is in methods of its own, so that the rest is inlined. */
  async #serve(caller: Caller, call: ToolCall, options?: AnyCallOptions): Promise<ToolResult> {
    const open = this.#open(caller, call, options);
    if ("ok" in open) return open;
    const { admitted, given, signal } = open;
    const { authorize } = this.parts;
    if (authorize !== undefined) {
      const denied = await ask(authorize, admitted, given, signal);
      const refusal = this.#stoppedMeanwhile(open) ?? denied;
      if (refusal !== undefined) return this.#close(open, refusal);
    }

    if (admitted.route.shadowHandler !== undefined) this.#copyForShadow(open);
    const { validCall, handler } = admitted;
    let args: unknown = validCall.args;
    if (validCall.at.parser !== undefined) {
      let parsed = parseArguments(validCall.at.parser, validCall, signal);
      if (parsed instanceof Promise) parsed = await parsed;
      parsed = this.#stoppedMeanwhile(open) ?? parsed;
      if (parsed instanceof Failed) return this.#close(open, parsed);
      args = parsed.value;
    }

    let outcome: ToolResult | Failed;
    try {
      outcome = this.#outcomeOf(open, await untilAborted(handler(args, given), signal));
    } catch (cause) {
      outcome = this.#failOrRethrow(open, cause);
    }
    const isPlain =
      admitted.flag === undefined && open.copy === undefined && options?.exchange === undefined;
    return isPlain ? this.#close(open, outcome) : this.#closeWithExtras(open, outcome);
  }

  /** Admits and counts a call, or gives the answer that refuses it. */
  #open(caller: Caller, call: ToolCall, options?: AnyCallOptions): OpenCall | ToolResult {
    const { routing, emit } = this.parts;
    const startedAt = emit && performance.now();
    routing.tick();
    const admitted = this.#admit(caller, call, options?.approved);
    if ("failure" in admitted) return this.refuse(caller, call, admitted, startedAt);
    const { route } = admitted;
    const signal = options?.signal;
    if (signal?.aborted) return this.refuse(caller, call, cancelled(route, signal), startedAt);

    const given = handlerCall(
      options?.context,
      signal,
      admitted.id,
      caller.lease?.id,
      caller.agent,
      route.id,
      options?.exchange?.request,
    );
    const counter = this.#counterOf(route, caller.agent);
    counter.begin(caller.lease);
    const epoch = this.inFlight.enter();
    return {
      caller,
      call,
      options,
      signal,
      startedAt,
      admitted,
      given,
      counter,
      epoch,
      copy: undefined,
    };
  }

  #copyForShadow(open: OpenCall): void {
    const { route, accepted } = open.admitted;
    const how = { mapError: this.parts.mapError, isMcp: open.options?.exchange !== undefined };
    open.copy = route.shadowHandler && copyOf(route.shadowHandler, accepted, how);
  }

  #outcomeOf({ admitted, options }: OpenCall, returned: unknown): ToolResult | Failed {
    const exchange = options?.exchange;
    const outcome = answerOf(admitted.validCall, returned, this.parts.limits, exchange);
    if (options?.vet === undefined || "failure" in outcome) return outcome;
    return exchange?.result === undefined ? (options.vet(outcome) ?? outcome) : outcome;
  }

  /** What a handler's exception means. One that the application wants back is counted, and thrown. */
  #failOrRethrow(open: OpenCall, cause: unknown): ToolResult | Failed {
    const {
      admitted: { validCall },
      options,
      signal,
    } = open;
    const { rethrow, mapError } = this.parts;
    const how = howToRethrow(cause, rethrow, options?.isPause);
    if (how === false)
      return failureOf(validCall, cause, { signal, mapError, exchange: options?.exchange });
    const { tool, version } = validCall.from;
    const paused: ToolResult = { ok: true, tool, schema_version: version, result: undefined };
    if (how === "pause") this.#close(open, paused, "paused");
    else this.#close(open, failureOf(validCall, cause, { signal }));
    throw cause;
  }

  /** For a call that is due a deprecation warning, came over MCP, or has a copy for a shadow handler. */
  #closeWithExtras(open: OpenCall, outcome: ToolResult | Failed): ToolResult {
    const { caller, call, admitted, copy } = open;
    const { flag } = admitted;
    if (flag !== undefined && !("failure" in outcome) && outcome.ok) {
      outcome.warnings = outcome.warnings ? [...outcome.warnings, flag] : [flag];
    }
    const exchange = open.options?.exchange;
    const pending = exchange?.pending;
    const result = this.#close(open, outcome, pending);
    if (exchange?.pending === "task") {
      exchange.finish = this.#finisher(caller, call, admitted, open.startedAt);
      exchange.isOlder = admitted.validCall.given !== undefined;
    }
    if (copy !== undefined && pending === undefined)
      this.parts.shadows.send(copy, open.given, result, identify(caller, call, result));
    return result;
  }

  #close(open: OpenCall, outcome: ToolResult | Failed, pending?: CallEvent["pending"]): ToolResult {
    const { caller, call, counter, startedAt, admitted } = open;
    open.epoch.leave();
    return this.#conclude(caller, call, counter, outcome, startedAt, admitted, pending);
  }

  /** A task's result may be fetched many times. Its failure is counted, and its event sent, once. */
  #finisher(
    caller: Caller,
    call: ToolCall,
    admitted: Admitted,
    startedAt?: number,
  ): McpExchange["finish"] {
    let isConcluded = false;
    return (later, exchange) => {
      const outcome = answerOf(admitted.validCall, asMcpResult(later), this.limits, exchange);
      if (isConcluded) return resultFor(caller, outcome);
      isConcluded = true;
      const counter = this.#counterOf(admitted.route, caller.agent);
      return this.#conclude(caller, call, counter, outcome, startedAt, admitted);
    };
  }

  /** An abort or a kill that came while `authorize` or a refinement was deciding. */
  #stoppedMeanwhile({ caller, admitted, signal }: OpenCall): Failed | undefined {
    const { route } = admitted;
    if (signal?.aborted) return cancelled(route, signal);
    const { routing, admission } = this.parts;
    routing.tick();
    return route.serving
      ? admission.refusalOnBranch(caller.directory, admitted)
      : admission.refusals.closed(caller.directory, route);
  }

  #conclude(
    caller: Caller,
    call: ToolCall,
    counter: Counter,
    outcome: ToolResult | Failed,
    startedAt?: number,
    admitted?: Admitted,
    pending?: CallEvent["pending"],
  ): ToolResult {
    const fault = "failure" in outcome ? outcome : undefined;
    const result = resultFor(caller, outcome);
    counter.end(fault?.failure.error, caller.lease);
    this.parts.emit?.(callEvent(caller, call, result, { fault, startedAt, admitted, pending }));
    return result;
  }

  #counterOf(route: Route, agent: string | undefined): Counter {
    const known = agent === undefined ? route.counter : route.agentCounters?.get(agent);
    return known ?? this.#newCounter(route, agent);
  }

  #newCounter(route: Route, agent: string | undefined): Counter {
    const { link } = this.parts;
    if (agent === undefined) return (route.counter = link.counter(route.id.tool, route.version));
    const counter = link.counter(route.id.tool, route.version, agent);
    // The link pools agents past a limit; keeping those here would undo its bound.
    if (counter.series.agent === agent) (route.agentCounters ??= new Map()).set(agent, counter);
    return counter;
  }

  #counterFor({ tool, schema_version = 0 }: Named, agent: string | undefined): Counter {
    const owner = tool === undefined ? undefined : this.parts.routes.tools.get(tool);
    const route = owner?.routes.get(schema_version);
    return route
      ? this.#counterOf(route, agent)
      : this.parts.link.counter(owner?.name, undefined, agent);
  }
}

function resultFor({ directory }: Caller, outcome: ToolResult | Failed): ToolResult {
  return "failure" in outcome ? inCallersTerms(directory, outcome.failure) : outcome;
}

function cancelled({ id }: Route, signal: AbortSignal): Failed {
  const fields = {
    message: "The call was cancelled before it started, so nothing was done.",
    hint: "Send it again if it is still wanted.",
    retryable: true,
  };
  return failed("tool_error", id, fields, { cause: signal.reason });
}
