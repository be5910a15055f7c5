// The calls that a run refuses only for being older than its pins, which `olderNames` serves.
import type { ProjectTypes } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import type { Prepared, Run, Toolbox, ToolCall } from "../../toolbox/types.js";

type AnyRun = Run<ProjectTypes, unknown>;
export type Server = Pick<AnyRun, "prepare" | "dispatch">;

/** The tool and version that a call was sent in, as far as they are known. */
export function sentIn(prepared: Prepared): { tool?: string; version?: number } {
  return prepared.ok
    ? prepared.calledAs
    : { tool: prepared.tool, version: prepared.schema_version };
}

export class OlderCalls implements Server {
  readonly #caller;

  constructor(
    private readonly run: AnyRun,
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
  ) {
    this.#caller = { scheme: run.checkpoint().scheme, agent: run.agent };
  }

  prepare: Server["prepare"] = (call) => this.toolbox.prepare(call, this.#caller);

  dispatch: Server["dispatch"] = (call, options) =>
    this.toolbox.dispatch(call, { ...options, ...this.#caller });

  has(call: ToolCall): boolean {
    const isShown = Object.values(this.run.names).includes(call.name);
    if (!isShown) return this.#destination(call).isOlder;
    return this.#caller.scheme === "stable" && this.#isInOlderMajor(call);
  }

  /** The name under which the run shows the tool that `name` leads to. */
  shownName(name: string): string | undefined {
    const { tool } = this.#destination({ name });
    return tool === undefined ? undefined : own(this.run.names, tool);
  }

  /** The tool that a call leads to, and whether the run refuses it only for being older. */
  #destination(call: ToolCall): { tool?: string; isOlder: boolean } {
    const prepared = this.run.prepare(call);
    if (prepared.ok) return { tool: prepared.calledAs.tool, isOlder: false };
    const { error, tool, replaced_by, schema_version = Infinity } = prepared;
    if (error !== "unknown_tool") {
      const isBeforePin = schema_version < this.#pinOf(tool);
      return { tool, isOlder: error === "unknown_schema_version" && isBeforePin };
    }
    if (replaced_by !== undefined) {
      return { tool: replaced_by, isOlder: Object.hasOwn(this.run.names, replaced_by) };
    }
    // A stable run knows no name of the project's former scheme.
    const former = sentIn(this.prepare(call));
    const isOlder = (former.version ?? Infinity) <= this.#pinOf(former.tool);
    return { tool: former.tool, isOlder };
  }

  #isInOlderMajor(call: ToolCall): boolean {
    const inRun = this.run.prepare(call);
    if (inRun.ok) return false;
    const pin = this.#pinOf(inRun.tool);
    const older = this.prepare(call);
    if ((sentIn(older).version ?? Infinity) >= pin) return false;
    if (inRun.error === "unknown_schema_version") return (inRun.schema_version ?? pin) < pin;
    if (inRun.error !== "missing_schema_version" || !older.ok) return false;
    // If the call fits the pin too, the model may only have forgotten its tag.
    const asPinned = this.run.prepare({ ...call, schema_version: pin });
    return !asPinned.ok && asPinned.error === "schema_mismatch";
  }

  /** 0 for a tool that the run does not hold. */
  #pinOf(tool = ""): number {
    const pin: unknown = Reflect.get(this.run.pins, tool);
    return typeof pin === "number" ? pin : 0;
  }
}
