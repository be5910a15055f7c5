// What every framework needs of a run.
import type { Format, ProjectTypes } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { FOR_REPLY, toReply, type Reply } from "../../providers/index.js";
import type { Run, Toolbox, ToolCall, ToolResult } from "../../toolbox/types.js";
import { declarationsOf, type Declaration } from "./declarations.js";

export type FrameworkOptions<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  /** Passed to each handler. */
  context?: Context;
  /**
   * The run's toolbox, to serve the older names of the run's tools too, each in the version that it
   * means. Rules that the framework keeps by name, such as approvals, do not know those names.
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

export class Bridge {
  constructor(
    private readonly run: AnyRun,
    private readonly options: AnyOptions,
  ) {}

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

  /** `call.arguments` is JSON text or a value, as for `dispatch`. */
  async answer(
    call: ToolCall,
    signal?: AbortSignal,
  ): Promise<{ result: ToolResult; reply: Reply }> {
    const result = await this.#dispatch(call, signal);
    return { result, reply: toReply(result) };
  }

  #dispatch(call: ToolCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    const { run } = this;
    const { context, olderNames } = this.options;
    const isShown = (): boolean => Object.values(run.names).includes(call.name);
    if (olderNames === undefined || isShown() || !this.#destination(call).isOlder) {
      return run.dispatch(call, { context, signal, ...FOR_REPLY });
    }
    const { scheme } = run.checkpoint();
    return olderNames.dispatch(call, { context, signal, scheme, agent: run.agent, ...FOR_REPLY });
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
