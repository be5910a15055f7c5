// Checks a recorded call against the version that it was made in, by the path that a live call takes.
import {
  acceptArguments,
  Failed,
  labelOf,
  readArguments,
  upgradeArguments,
  type ErrorCode,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import { failed } from "../../call/result.js";
import { SCHEMES, type Catalog, type Scheme } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { own, sameJson } from "../../core/json.js";
import { clip, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { Admission } from "../../toolbox/dispatch/admission.js";
import { choice, policyOf, requireCurrent } from "../../toolbox/options.js";
import { OpenDirectory, type Directory } from "../../toolbox/resolve/directory.js";
import { Refusals } from "../../toolbox/resolve/refusals.js";
import { Routes, type Route, type ToolRoutes } from "../../toolbox/resolve/routes.js";
import type { ToolboxOptions } from "../../toolbox/types.js";
import { RecordedDirectory } from "./directory.js";
import type { RecordedCall, RecordedResult } from "./find.js";
import { readStored } from "./stored-result.js";
import { StrictReadings } from "./strict-readings.js";

/** How the calls were made. */
export type RecordingOptions = {
  /** For calls whose own name or tag gives no version: this agent's pins, then `pins` over them. */
  agent?: string;
  pins?: Readonly<Record<string, number | undefined>>;
  /** The project's by default. */
  scheme?: Scheme;
  strict?: boolean;
  /** That of the runs' checkpoints. Needed only for a strict call that renderers read differently. */
  renderer?: number;
} & Pick<ToolboxOptions, "lenient" | "limits">;

const neverRun = (): never => {
  throw new Error("Replay runs no handler.");
};

export class CallReader {
  readonly scheme: Scheme;
  readonly #routes: Routes;
  readonly #answered: Directory;
  readonly #unanswered: Directory;
  readonly #admission: Admission;
  readonly #strict: StrictReadings;

  /** Throws `unknown_agent`, `pin_refused` or `invalid_options`. */
  constructor(
    private readonly catalog: Catalog,
    private readonly options: RecordingOptions,
  ) {
    requireCurrent(catalog);
    this.scheme = choice("scheme", options.scheme ?? catalog.scheme, SCHEMES);
    const routes = new Routes(catalog, { handlers: {} });
    // Today's routing says nothing about a call from the past, so every version is open.
    routes.apply({}, 0);
    for (const tool of routes.tools.values()) {
      for (const route of tool.routes.values()) {
        route.serving = route.linked;
        route.target = route.linked;
        route.handler = neverRun;
      }
    }
    const open = new OpenDirectory(routes, this.scheme);
    const pins = pinsOf(catalog, routes, options);
    this.#routes = routes;
    this.#strict = new StrictReadings(options.renderer);
    this.#admission = new Admission(new Refusals(routes, open), policyOf(options));
    this.#answered = new RecordedDirectory(open, pins, true);
    this.#unanswered = new RecordedDirectory(open, pins, false);
  }

  /** Whether the call is to one of these tools, if perhaps in a version that does not exist. */
  owns({ name, isForeign }: RecordedCall): boolean {
    const { tools } = this.#routes;
    return !isForeign && (tools.has(name) || tools.has(name.replace(/_v\d+$/, "")));
  }

  /** The call, valid in its own version and not yet upgraded. */
  accept(call: RecordedCall, result?: RecordedResult): ValidCall | Failed {
    const accepted = this.#read(result ? this.#answered : this.#unanswered, call);
    if (this.scheme !== "stable" || result === undefined || accepted instanceof Failed)
      return accepted;
    return inVersionOf(result, accepted);
  }

  #read(directory: Directory, call: RecordedCall): ValidCall | Failed {
    const accepted = this.#admit(directory, call, call.arguments);
    const isStrict = this.options.strict ?? this.catalog.strict;
    // What strict mode changed depends on the version, which only the first attempt has told.
    const linked = isStrict ? this.#versionOf(accepted) : undefined;
    if (linked === undefined) return accepted;
    const { limits } = policyOf(this.options);
    const readings = this.#strict
      .undosOf(linked, call.format ?? this.catalog.format)
      .map((undo) => {
        if (undo === undefined) return accepted;
        const args = readArguments(call.arguments, limits);
        return args instanceof Failed ? args : this.#admit(directory, call, undo(args, limits));
      });
    const [first, ...others] = readings.flatMap((each) => (each instanceof Failed ? [] : [each]));
    if (first === undefined)
      return accepted instanceof Failed ? (readings[0] ?? accepted) : accepted;
    return others.every(({ args }) => sameJson(args, first.args)) ? first : unknownRenderer(linked);
  }

  #versionOf(attempt: ValidCall | Failed): LinkedVersion | undefined {
    if (!(attempt instanceof Failed)) return attempt.from;
    const { error, tool = "", schema_version: version = 0 } = attempt.failure;
    return error === "schema_mismatch" ? this.#routes.find({ tool, version })?.linked : undefined;
  }

  #admit(
    directory: Directory,
    { name, schema_version }: RecordedCall,
    args: unknown,
  ): ValidCall | Failed {
    // Admission reads any value here, as it must for a live call.
    const call = { name, arguments: args, schema_version: schema_version as number | undefined };
    const admitted = this.#admission.admit(directory, call);
    return admitted instanceof Failed ? admitted : admitted.accepted;
  }
}

function unknownRenderer(linked: LinkedVersion): Failed {
  return failed("unknown_schema_version", linked, {
    message:
      "In strict mode, a null in this call means null under renderer 1, and a field left out under renderer 2. Give the renderer that its run's checkpoint names, with --renderer or the option renderer.",
    hint: "Give the renderer.",
  });
}

/** A tag names only a major, so the stored result tells which of its versions answered. */
function inVersionOf(result: RecordedResult, accepted: ValidCall): ValidCall {
  const { from, sent } = accepted;
  if (from.compiled.acceptsOutput === undefined || readStored(result, from)) return accepted;
  let earlier = from.arrivals[0]?.from;
  while (earlier?.tool === from.tool && earlier.major === from.major) {
    const call = readStored(result, earlier) && acceptArguments(earlier, cloneJson(sent));
    if (call !== undefined && !(call instanceof Failed)) return call;
    earlier = earlier.arrivals[0]?.from;
  }
  return accepted;
}

function pinsOf(
  { agents }: Catalog,
  routes: Routes,
  { agent, pins }: RecordingOptions,
): Map<ToolRoutes, Route> {
  const agentPins = agent === undefined ? {} : own(agents, agent);
  if (agentPins === undefined) {
    const known = Object.keys(agents).join(", ") || "none";
    throw new ToolpinError("unknown_agent", `agents.ts has no ${quote(agent)}. It has: ${known}.`);
  }
  const pinned = new Map<ToolRoutes, Route>();
  for (const [tool, version] of [...Object.entries(agentPins), ...Object.entries(pins ?? {})]) {
    if (version === undefined) continue;
    const route = routes.find({ tool, version });
    if (route === undefined) {
      const versions = routes.tools.get(tool)?.versions.join(", ");
      const remedy = versions
        ? `Its versions are ${versions}.`
        : "Use a tool's own name, unsuffixed.";
      throw new ToolpinError("pin_refused", `There is no ${tool}@${version} to pin. ${remedy}`);
    }
    pinned.set(route.owner, route);
  }
  return pinned;
}

/**
 * Why a call does not reach the newest version: its version is not known, it was `invalid` when it
 * was made, an adapter `refused` it on purpose, or an adapter is `broken`.
 */
export type Fault = "unknown_version" | "invalid" | "refused" | "broken";

export type Verdict =
  | { outcome: "ok"; accepted: ValidCall; upgraded: ValidCall }
  | { outcome: Fault; accepted: ValidCall | undefined; failed: Failed };

const FAULTS: Partial<Record<ErrorCode, Fault>> = {
  unknown_tool: "unknown_version",
  missing_schema_version: "unknown_version",
  unknown_schema_version: "unknown_version",
  schema_migration_failed: "refused",
  adapter_error: "broken",
};

/** Checks a call against its own version, then takes it up the chain. Pass its `result`, if known. */
export function checkCall(
  reader: CallReader,
  call: RecordedCall,
  result?: RecordedResult,
): Verdict {
  const accepted = reader.accept(call, result);
  if (accepted instanceof Failed) return faulty(accepted, undefined);
  const upgraded = upgradeArguments(accepted);
  return upgraded instanceof Failed
    ? faulty(upgraded, accepted)
    : { outcome: "ok", accepted, upgraded };
}

function faulty(failed: Failed, accepted: ValidCall | undefined): Verdict {
  return { outcome: FAULTS[failed.failure.error] ?? "invalid", accepted, failed };
}

/** For a developer, who unlike a model is told what an adapter threw. */
export function describeFault({ failure, failedStep, cause }: Failed): string {
  const details = failure.details?.map(({ message }) => message).join(" ");
  if (failedStep === undefined) {
    if (failure.error === "unknown_tool") return "The tool has no such version.";
    if (failure.error !== "missing_schema_version") return details ?? failure.message;
    return "The call names no version. Give the agent or the pin that it was made under.";
  }
  const reason = details ?? (cause instanceof Error ? cause.message : String(cause));
  return `From ${labelOf(failedStep.from)} to ${labelOf(failedStep.to)}: ${clip(reason, 500)}`;
}
