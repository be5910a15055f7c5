// What every framework needs of a run.
import { failure, type CallFailure } from "../../call/result.js";
import type { Format, ProjectTypes } from "../../core/catalog.js";
import { own, sameJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { FOR_REPLY, toReply, type Reply } from "../../providers/index.js";
import { FINAL_TOOLS } from "../../toolbox/runs/run.js";
import type {
  Approved,
  Prepared,
  Run,
  Toolbox,
  ToolCall,
  ToolResult,
} from "../../toolbox/types.js";
import { declarationsOf, type Declaration } from "./declarations.js";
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

export function bridgeTo<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  options: FrameworkOptions<P, Context> = {},
): Bridge {
  // Calls are untyped, so the project's types have nothing to check past this point.
  return new Bridge(run as unknown as AnyRun, options as unknown as AnyOptions);
}

type AnyRun = Run<ProjectTypes, unknown>;
type AnyOptions = FrameworkOptions<ProjectTypes, unknown>;

/** What a person said: yes to a prepared call, yes to the call as the model sent it, or no. */
export type Decision =
  | { type: "prepared"; approved: Approved }
  | { type: "as-sent" }
  | { type: "refused"; message: string };

export const UNREADABLE: Decision = {
  type: "refused",
  message: "The answer to the request for approval could not be read.",
};

export class Bridge {
  readonly #rules: Rules | undefined;

  constructor(
    private readonly run: AnyRun,
    private readonly options: AnyOptions,
  ) {
    const { approve, context } = options;
    if (approve === undefined) return;
    this.#rules = new Rules(approve, Reflect.get(run, FINAL_TOOLS), context);
  }

  get format(): Format {
    return this.run.format;
  }

  get declarations(): Declaration[] {
    return declarationsOf(this.run.tools);
  }

  /** Whether the name is one of the toolbox's, pinned by this run or not. */
  owns(name: string): boolean {
    return this.run.prepare({ name }).tool !== undefined;
  }

  /** With `olderNames`: the name under which the run shows the tool that `name` leads to. */
  shownName(name: string): string | undefined {
    if (!this.options.olderNames?.has(name)) return undefined;
    const { tool } = this.#destination({ name });
    return tool === undefined ? undefined : own(this.run.names, tool);
  }

  get hasRules(): boolean {
    return this.#rules !== undefined;
  }

  /** Whether a rule of `approve` covers the calls that are made under `name`. */
  hasRuleFor(name: string): boolean {
    return this.#rules?.covers(this.run.prepare({ name }).tool) ?? false;
  }

  prepare(call: ToolCall): Prepared {
    return this.#servedBy(call).prepare(call);
  }

  /** The call as its handler would get it, and whether a person must approve it. */
  async check(call: ToolCall): Promise<{ prepared: Prepared; asks: boolean }> {
    const prepared = this.prepare(call);
    return { prepared, asks: (await this.#rules?.asks(prepared)) ?? false };
  }

  /** `call.arguments` is JSON text or a value, as for `dispatch`. */
  async answer(
    call: ToolCall,
    signal?: AbortSignal,
    decision?: Decision,
  ): Promise<{ result: ToolResult; reply: Reply }> {
    const result = await (decision === undefined
      ? this.#serveUnasked(call, signal)
      : this.#serveDecided(call, signal, decision));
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
    if (decision.type === "refused") return this.#refuse(call, decision.message);
    if (decision.type === "as-sent") return this.#dispatch(call, signal);
    const { approved } = decision;
    const isEdited = this.differsFrom(call, approved);
    const result = await this.#dispatch(call, signal, approved);
    if (!result.ok || !isEdited) return result;
    const args = clip(JSON.stringify(approved.arguments), 1000);
    const text = `A person reviewed this call, and ${approved.tool} ran with the arguments that they approved: ${args}. Do not send it again.`;
    return { ...result, content: [...(result.content ?? []), { type: "text", text }] };
  }

  /** Whether other arguments were approved than those that the call would have by itself. */
  differsFrom(call: ToolCall, approved: Approved): boolean {
    const prepared = this.prepare(call);
    return prepared.ok && !sameJson(prepared.arguments, approved.arguments);
  }

  #refuse(call: ToolCall, message: string): CallFailure {
    const prepared = this.prepare(call);
    const { tool, version } = prepared.ok
      ? prepared.calledAs
      : { tool: prepared.tool, version: prepared.schema_version };
    const hint = "It was not run. Do not try to reach the same end another way. Tell the user.";
    return failure("not_authorized", { tool, schema_version: version, message, hint });
  }

  #dispatch(
    call: ToolCall,
    signal: AbortSignal | undefined,
    approved?: Approved | CallFailure,
  ): Promise<ToolResult> {
    const { context } = this.options;
    return this.#servedBy(call).dispatch(call, { context, signal, approved, ...FOR_REPLY });
  }

  /** The run or, for a call in an older version, the toolbox of `olderNames`. */
  #servedBy(call: ToolCall): Pick<AnyRun, "prepare" | "dispatch"> {
    const { run } = this;
    const { olderNames } = this.options;
    const isShown = (): boolean => Object.values(run.names).includes(call.name);
    if (olderNames === undefined || isShown() || !this.#destination(call).isOlder) return run;
    const caller = { scheme: run.checkpoint().scheme, agent: run.agent };
    return {
      prepare: (older) => olderNames.prepare(older, caller),
      dispatch: (older, options) => olderNames.dispatch(older, { ...options, ...caller }),
    };
  }

  /** The tool that a call leads to, and whether the run refuses it only for being older. */
  #destination(call: ToolCall): { tool?: string; isOlder: boolean } {
    const prepared = this.run.prepare(call);
    if (prepared.ok) return { tool: prepared.calledAs.tool, isOlder: false };
    const { error, tool, replaced_by, schema_version = Infinity } = prepared;
    if (error === "unknown_tool") {
      const isOlder = replaced_by !== undefined && Object.hasOwn(this.run.names, replaced_by);
      return { tool: replaced_by, isOlder };
    }
    const pin: unknown = Reflect.get(this.run.pins, tool ?? "");
    const isBeforePin = typeof pin === "number" && schema_version < pin;
    return { tool, isOlder: error === "unknown_schema_version" && isBeforePin };
  }
}

/** For arguments that a framework has parsed: `dispatch` would parse a string a second time. */
export function alreadyParsed(args: unknown): unknown {
  return typeof args === "string" ? JSON.stringify(args) : args;
}
