// What every framework needs of a run.
import { failure, type CallFailure } from "../../call/result.js";
import type { Format, ProjectTypes } from "../../core/catalog.js";
import { sameJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { FOR_REPLY, toReply, type Reply } from "../../providers/index.js";
import type { IsPause } from "../../toolbox/dispatch/rethrow.js";
import { FINAL_TOOLS } from "../../toolbox/runs/run.js";
import type {
  Approved,
  Prepared,
  Run,
  Toolbox,
  ToolCall,
  ToolResult,
} from "../../toolbox/types.js";
import { declarationsOf, hasNoArguments, type Declaration } from "./declarations.js";
import { OlderCalls, sentIn, type Server } from "./older-calls.js";
import { Rules, type ApprovalRules } from "./rules.js";

export type FrameworkOptions<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  /** Passed to each handler. */
  context?: Context;
  /** Which calls wait for a person, by the tool's own name and on its newest arguments. */
  approve?: ApprovalRules<P, Context>;
  /**
   * The run's toolbox, to serve the older names of the run's tools too, each in the version that it
   * means. `approve` covers them, but rules that the framework keeps by name do not.
   */
  olderNames?: Toolbox<P, Context>;
};

/** `context` is needed unless the handlers' context may be undefined. */
export type Trailing<P extends ProjectTypes, Context, More = unknown> = undefined extends Context
  ? [options?: NoInfer<FrameworkOptions<P, Context>> & More]
  : [options: NoInfer<FrameworkOptions<P, Context> & { context: Context }> & More];

/** Frameworks read no provider's messages, so a started run and a resumed one may differ in format. */
export type RunInAnyFormat<P extends ProjectTypes, Context, F extends Format> =
  Run<P, Context, F> | Run<P, Context> | { [Each in Format]: Run<P, Context, Each> }[Format];

export function bridgeTo<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  options: FrameworkOptions<P, Context> = {},
  isPause?: IsPause,
): Bridge {
  // Calls are untyped, so the project's types have nothing to check past this point.
  return new Bridge(run as unknown as AnyRun, options as unknown as AnyOptions, isPause);
}

type AnyRun = Run<ProjectTypes, unknown>;
type AnyOptions = FrameworkOptions<ProjectTypes, unknown> & { neverStreamed?: boolean };

/** `doubt` says why a call that stands as cut off could not be shown to be whole. */
export type FrameworkCall = ToolCall & { doubt?: string };

/**
 * What a person said: yes to a prepared call, yes to the call as the model sent it, or no.
 * `failed` is for a call that must not run, and that nobody is asked about.
 */
export type Decision =
  | { type: "prepared"; approved: Approved }
  | { type: "as-sent" }
  | { type: "failed"; failure: CallFailure }
  | { type: "refused"; message: string; hint?: string };

export const UNREADABLE = {
  type: "refused",
  message: "The answer to the request for approval could not be read.",
} satisfies Decision;

const DO_NOT_RETRY = "It was not run. Do not try to reach the same end another way. Tell the user.";

const SEND_ONCE_MORE = "Send the call once more. If it is refused again, tell the user.";

export class Bridge {
  readonly #rules: Rules | undefined;
  readonly #older: OlderCalls | undefined;

  constructor(
    private readonly run: AnyRun,
    private readonly options: AnyOptions,
    private readonly isPause?: IsPause,
  ) {
    const { approve, context, olderNames } = options;
    this.#older = olderNames && new OlderCalls(run, olderNames);
    if (approve === undefined) return;
    this.#rules = new Rules(approve, Reflect.get(run, FINAL_TOOLS), context);
  }

  get format(): Format {
    return this.run.format;
  }

  get declarations(): Declaration[] {
    return declarationsOf(this.run.tools);
  }

  get isNeverStreamed(): boolean {
    return this.options.neverStreamed === true;
  }

  /** Whether the run lists a tool by this name, and gives the model nothing to send to it. */
  takesNoArguments(name: string): boolean {
    return this.declarations.some((tool) => tool.name === name && hasNoArguments(tool));
  }

  /** Whether the name is one of the toolbox's, pinned by this run or not. */
  owns(name: string): boolean {
    return this.prepare({ name }).tool !== undefined;
  }

  /** Whether the name is that of a removed tool, whose calls are told what to do instead. */
  isRemoved(name: string): boolean {
    const prepared = this.run.prepare({ name });
    return !prepared.ok && prepared.error === "unknown_tool" && prepared.http_status === 410;
  }

  /** Whether a migration has withdrawn any tool: its pin is in the checkpoint, but not in the run. */
  get hasWithdrawn(): boolean {
    return Object.keys(this.run.checkpoint().pins).length > Object.keys(this.run.pins).length;
  }

  /** Whether the name is that of a withdrawn tool, whose calls are told to try again later. */
  isWithdrawn(name: string): boolean {
    const prepared = this.run.prepare({ name });
    if (prepared.ok || prepared.tool === undefined) return false;
    const isRefused = prepared.error === "unknown_schema_version" && prepared.retryable;
    return isRefused && !Object.hasOwn(this.run.pins, prepared.tool);
  }

  /** With `olderNames`: the name under which the run shows the tool that `name` leads to. */
  shownName(name: string): string | undefined {
    return this.#older?.shownName(name);
  }

  /** With `olderNames`: whether the call is served in a version that the run does not show. */
  isOlder(call: ToolCall): boolean {
    return this.#older?.has(call) ?? false;
  }

  get hasRules(): boolean {
    return this.#rules !== undefined;
  }

  /** Whether a rule of `approve` covers the calls that are made under `name`. */
  hasRuleFor(name: string): boolean {
    if (this.#rules === undefined) return false;
    // An older name may need its arguments to tell its version, but not to tell its tool.
    const tool = this.run.prepare({ name }).tool ?? this.#older?.prepare({ name }).tool;
    return this.#rules.covers(tool);
  }

  /** Whether `approve` has a rule for this very tool. */
  hasRuleOn(tool: string): boolean {
    return this.#rules?.has(tool) ?? false;
  }

  prepare(call: ToolCall): Prepared {
    return this.#servedBy(call).prepare(call);
  }

  /** The call as its handler would get it, and whether a person must approve it. */
  async check(call: ToolCall): Promise<{ prepared: Prepared; asks: boolean }> {
    const prepared = this.prepare(call);
    return { prepared, asks: (await this.#rules?.asks(prepared)) ?? false };
  }

  /** `call.arguments` is JSON text or a value, as for `dispatch`. Rejects only with an exception for the host. */
  async answer(
    { doubt, ...call }: FrameworkCall,
    signal?: AbortSignal,
    decision?: Decision,
  ): Promise<{ result: ToolResult; reply: Reply }> {
    const served = await (decision === undefined
      ? this.#serveUnasked(call, signal)
      : this.#serveDecided(call, signal, decision));
    const isDoubted = doubt !== undefined && !served.ok && served.error === "arguments_truncated";
    const result = isDoubted ? { ...served, message: doubt, hint: SEND_ONCE_MORE } : served;
    return { result, reply: toReply(result) };
  }

  /** Whatever the framework was told before, the rule is asked about the very arguments that run. */
  async #serveUnasked(call: ToolCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    if (!this.hasRuleFor(call.name)) return this.#dispatch(call, signal);
    const { prepared, asks } = await this.check(call);
    if (!asks || !prepared.ok) return this.#dispatch(call, signal, prepared);
    return this.#refuse(call, "This call needs a person's approval, and nobody was asked.");
  }

  async #serveDecided(
    call: ToolCall,
    signal: AbortSignal | undefined,
    decision: Decision,
  ): Promise<ToolResult> {
    if (decision.type === "refused") return this.#refuse(call, decision.message, decision.hint);
    if (decision.type === "failed") {
      const { tool, version } = sentIn(this.prepare(call));
      return { ...decision.failure, tool, schema_version: version };
    }
    if (decision.type === "as-sent") return this.#dispatch(call, signal);
    const { approved } = decision;
    const isEdited = this.differsFrom(call, approved);
    const result = await this.#dispatch(call, signal, approved);
    if (!result.ok || !isEdited) return result;
    const args = clip(JSON.stringify(approved.arguments), 1000);
    const message = `A person reviewed this call, and ${approved.tool} ran with the arguments that they approved: ${args}. Do not send it again.`;
    return { ...result, warnings: [...(result.warnings ?? []), { code: "edited", message }] };
  }

  /** Whether other arguments were approved than those that the call would have by itself. */
  differsFrom(call: ToolCall, approved: Approved): boolean {
    const prepared = this.prepare(call);
    if (!prepared.ok || prepared.schema_version !== approved.schema_version) return true;
    return !sameJson(prepared.arguments, approved.arguments);
  }

  #refuse(call: ToolCall, message: string, hint = DO_NOT_RETRY): CallFailure {
    const { tool, version } = sentIn(this.prepare(call));
    return failure("not_authorized", { tool, schema_version: version, message, hint });
  }

  #dispatch(
    call: ToolCall,
    signal: AbortSignal | undefined,
    approved?: Approved | CallFailure,
  ): Promise<ToolResult> {
    const { context } = this.options;
    const options = { context, signal, approved, isPause: this.isPause, ...FOR_REPLY };
    return this.#servedBy(call).dispatch(call, options);
  }

  #servedBy(call: ToolCall): Server {
    return this.#older?.has(call) ? this.#older : this.run;
  }
}

/** For arguments that a framework has parsed: `dispatch` would parse a string a second time. */
export function alreadyParsed(args: unknown): unknown {
  return typeof args === "string" ? JSON.stringify(args) : args;
}
