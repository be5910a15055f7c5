import { Failed } from "../../call/index.js";
import { untilAborted } from "../../core/abort.js";
import type { Format, ProjectTypes } from "../../core/catalog.js";
import {
  FOR_REPLY,
  respond,
  type ModelCall,
  type RespondOptions,
  type ToolList,
} from "../../providers/index.js";
import type { Lease } from "../../store/counter.js";
import type { AnyCallOptions, Caller, Dispatcher } from "../dispatch/dispatcher.js";
import type { Directory } from "../resolve/directory.js";
import type { Bundle, Run } from "../types.js";
import type { RenderedBundle } from "./bundles.js";
import { writeCheckpoint } from "./checkpoint.js";

export function viewOf({ id, manifest, pins, names, text }: RenderedBundle): Bundle {
  let tools: ToolList<Format> | undefined;
  return {
    bundleId: id,
    format: manifest.tool_format,
    pins,
    names,
    get tools() {
      const copy: ToolList<Format> = tools ?? JSON.parse(text);
      return (tools = copy);
    },
  };
}

type AnyRun = Run<ProjectTypes, unknown>;

/** For integrations: every tool of the project, with the last in its line of replacements, then any that it splits into. */
export const FINAL_TOOLS: unique symbol = Symbol.for("toolpin.finalTools");

/** What the runs of one toolbox share. */
export type RunHost = {
  dispatcher: Dispatcher;
  finalTools: ReadonlyMap<string, readonly string[]>;
};

export function openRun(
  { dispatcher, finalTools }: RunHost,
  bundle: RenderedBundle,
  lease: Lease,
  agent: string | undefined,
  directory: Directory,
): AnyRun {
  const caller: Caller = { directory, agent, lease };
  const members: Omit<AnyRun, keyof Bundle> = {
    id: lease.id,
    agent,
    dispatch: (call, options) => dispatcher.dispatch(caller, call, options),
    prepare: (call) => dispatcher.prepare(caller, call),
    respond(response, options?: AnyCallOptions & RespondOptions) {
      const port = {
        owns: (name: string) => directory.owns(name),
        inputOf: (name: string) => directory.find(name)?.implied[0]?.linked?.input,
        limits: dispatcher.limits,
        rethrows: (error: unknown) => dispatcher.rethrows(error),
        dispatch: (call: ModelCall) =>
          dispatcher.dispatch(caller, call, { ...options, approved: undefined, ...FOR_REPLY }),
        report(call: ModelCall, failed: Failed, isOurs: boolean) {
          const id = isOurs ? caller.directory.find(call.name)?.implied[0]?.id : undefined;
          const failure = { ...failed.failure, tool: id?.tool, schema_version: id?.version };
          dispatcher.refuse(caller, call, new Failed(failure, failed));
        },
      };
      const { otherTools, signal } = options ?? {};
      return respond(bundle.manifest.tool_format, response, port, {
        ...options,
        ...(typeof otherTools === "function" && {
          otherTools: (call: ModelCall) => untilAborted(otherTools(call), signal),
        }),
      });
    },
    checkpoint() {
      lease.renew();
      const saved = writeCheckpoint(bundle.manifest, {
        bundle_id: bundle.id,
        run_id: lease.id,
        agent,
      });
      return lease.tally ? { ...saved, arms: lease.tally.forCheckpoint() } : saved;
    },
    end: async () => lease.end(),
  };
  return Object.assign(viewOf(bundle), members, { [FINAL_TOOLS]: finalTools });
}
