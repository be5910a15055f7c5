// Checks a recorded call against the version that it was made in, by the path that a live call takes.
import {
  acceptArguments,
  Failed,
  failed,
  labelOf,
  readArguments,
  upgradeArguments,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import { SCHEMES, type Catalog, type Format, type Scheme } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { sameJson, type JsonObject } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import type { Undo } from "../../providers/index.js";
import { Admission } from "../dispatch/admission.js";
import { withApproval } from "../dispatch/approval.js";
import { wireName } from "../resolve/names.js";
import { choice, policyOf, requireCurrent } from "../options.js";
import { OpenDirectory, type Directory } from "../resolve/directory.js";
import { Refusals } from "../resolve/refusals.js";
import { Routes, type Route, type ToolRoutes } from "../resolve/routes.js";
import type { Approved, ToolboxOptions } from "../types.js";
import { Aliases } from "./aliases.js";
import { Destinations, type PinMoves } from "./destinations.js";
import { RecordedDirectory } from "./directory.js";
import type { RecordedCall, RecordedResult } from "./find.js";
import { knownPins, pinsOf } from "./recorded-pins.js";
import { readStored } from "./stored-result.js";
import { StrictReadings, unknownFormat, unknownRenderer } from "./strict-readings.js";

/** How the calls were made. */
export type RecordingOptions = {
  /** For calls whose own name or tag gives no version: this agent's pins, then `pins` over them. */
  agent?: string;
  pins?: Readonly<Record<string, number | undefined>>;
  /** The project's by default. */
  scheme?: Scheme;
  strict?: boolean;
  /** The renderer that the runs' checkpoints name. Needed only for a strict call that renderers read differently. */
  renderer?: number;
  /** Whose strict mode made the calls that are in no provider's shape. */
  format?: Format;
  /** What a client put before the tools' names, such as `mcp__desk__`. Rewritten names keep it. */
  stripPrefix?: string | readonly string[];
} & Pick<ToolboxOptions, "lenient" | "limits">;

const neverRun = (): never => {
  throw new Error("Replay runs no handler.");
};

export class CallReader {
  readonly scheme: Scheme;
  readonly destinations: Destinations;
  readonly aliases: Aliases;
  readonly #pins: ReadonlyMap<ToolRoutes, Route>;
  readonly #routes: Routes;
  readonly #open: Directory;
  readonly #answered: Directory;
  readonly #unanswered: Directory;
  readonly #admission: Admission;
  readonly #strict: StrictReadings;
  readonly #isStrict: boolean;
  readonly #limits: Limits | undefined;

  /** Throws `unknown_agent`, `pin_refused` or `invalid_options`. */
  constructor(catalog: Catalog, options: RecordingOptions, moves?: PinMoves) {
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
    const pins = moves
      ? knownPins(routes, { ...moves.from, ...moves.readAs })
      : pinsOf(catalog, routes, options);
    this.destinations = new Destinations(routes, moves);
    this.aliases = new Aliases(this.scheme, options.stripPrefix, moves);
    this.#pins = pins;
    this.#open = open;
    this.#routes = routes;
    this.#isStrict = options.strict ?? catalog.strict;
    this.#limits = policyOf(options).limits;
    this.#strict = new StrictReadings(
      options,
      catalog.format,
      this.#limits,
      moves && options.renderer,
    );
    this.#admission = new Admission(new Refusals(routes, open), policyOf(options));
    this.#answered = new RecordedDirectory(open, pins, true);
    this.#unanswered = new RecordedDirectory(open, pins, false);
  }

  /** Whether the call is to one of these tools, if perhaps in a version that does not exist. */
  owns({ name, isForeign }: Pick<RecordedCall, "name" | "isForeign">): boolean {
    const tool = this.#toolOf(name);
    return !isForeign && tool !== undefined && this.destinations.includes(tool);
  }

  readonly isTool = (name: string): boolean => this.#toolOf(name) !== undefined;

  /** The version that calls under this name are rewritten to. */
  destinationOf(name: string): LinkedVersion | undefined {
    const tool = this.#toolOf(name);
    return tool && this.destinations.of(tool);
  }

  /** Oldest first, without the pruned ones. `tool` is a tool's own name. */
  versionsOf(tool: string): LinkedVersion[] {
    const routes = this.#routes.tools.get(tool)?.routes.values() ?? [];
    return [...routes].flatMap(({ linked }) => linked ?? []);
  }

  pinOf(name: string): Route | undefined {
    const tool = this.#toolOf(name);
    return tool && this.#pins.get(tool);
  }

  /** The name that a call recorded as `recorded` gets when it is rewritten to `version`. */
  nameFor(recorded: string, { entry, version }: LinkedVersion): string {
    return this.aliases.prefixOf(recorded) + wireName(this.scheme, entry, version);
  }

  /** The call as the newest version's handler would get it, with the arguments that were `approved`. */
  forHandler(accepted: ValidCall, approved: Approved | undefined): ValidCall | Failed {
    const validCall = upgradeArguments({ ...accepted, args: cloneJson(accepted.args) });
    const route = this.#routes.find(accepted.from);
    if (validCall instanceof Failed || approved === undefined || route === undefined)
      return validCall;
    const schema_version = this.aliases.versionOf(approved.tool, approved.schema_version);
    const admitted = withApproval(
      { id: undefined, route, handler: neverRun, flag: undefined, accepted, validCall },
      { ...approved, schema_version },
      this.scheme,
      this.#limits,
    );
    return admitted instanceof Failed ? admitted : admitted.validCall;
  }

  /** The call, valid in its own version and not yet upgraded. */
  accept(call: RecordedCall, result?: RecordedResult): ValidCall | Failed {
    if (call.isUnfinished) {
      const message = "Its arguments were still being streamed.";
      return failed("arguments_truncated", undefined, { message, hint: "Send it again." });
    }
    const accepted = this.#read(
      this.#exactly(call) ?? (result ? this.#answered : this.#unanswered),
      call,
    );
    if (
      this.scheme !== "stable" ||
      call.isVersionExact ||
      result === undefined ||
      accepted instanceof Failed
    )
      return accepted;
    return inVersionOf(result, accepted);
  }

  /** Whether a new run would read the call's arguments otherwise than its own run did. */
  isSpeltOtherwiseNow(call: RecordedCall, accepted: ValidCall): boolean {
    return this.#formatsOf(call, accepted).some(
      (format) => !this.#means(call, accepted, format, this.#strict.writer),
    );
  }

  /** `written`, the arguments of `meant`, as a new run in the call's own mode must be sent them. */
  spell(call: RecordedCall, meant: ValidCall, written: JsonObject): JsonObject | Failed {
    const accepted = this.#isStrict ? this.#read(this.#answered, call) : undefined;
    if (accepted === undefined) return written;
    const formats = this.#formatsOf(call, accepted);
    const spelt = this.#strict.spell(meant, written, formats);
    if (spelt !== undefined) return spelt;
    if (formats.some((format) => this.#strict.spell(meant, written, [format])))
      return unknownFormat(meant.from);
    return failed("schema_migration_failed", meant.from, {
      message: `Strict mode has no way to write these arguments for ${labelOf(meant.at)}.`,
      hint: "Keep the call in its own version.",
    });
  }

  /** Under `stable` a number would mean the newest version of its major, unless it is the pin. */
  #exactly({ name, schema_version: version, isVersionExact }: RecordedCall): Directory | undefined {
    if (!isVersionExact || this.scheme !== "stable" || typeof version !== "number")
      return undefined;
    const route = this.#toolOf(name)?.routes.get(version);
    return route && new RecordedDirectory(this.#open, new Map([[route.owner, route]]), true);
  }

  #toolOf(recorded: string): ToolRoutes | undefined {
    const { tools } = this.#routes;
    const name = this.aliases.unprefixed(recorded);
    return tools.get(name) ?? tools.get(name.replace(/_v\d+$/, ""));
  }

  #read(directory: Directory, call: RecordedCall): ValidCall | Failed {
    const accepted = this.#admit(directory, call, call.arguments);
    // What strict mode changed depends on the version, which only the first attempt has told.
    const linked = this.#isStrict ? this.#versionOf(accepted) : undefined;
    if (linked === undefined) return accepted;
    const byFormat = this.#strict.formatsOf(call).map((format) =>
      this.#strict.renderers.map((renderer) => {
        const { undo } = this.#strict.modeOf(linked, format, renderer);
        return undo === undefined ? accepted : this.#admitUndone(directory, call, undo);
      }),
    );
    const valid = byFormat.map((readings) =>
      readings.flatMap((each) => (each instanceof Failed ? [] : [each])),
    );
    const [first] = valid.flat();
    if (first === undefined)
      return accepted instanceof Failed ? (byFormat[0]?.[0] ?? accepted) : accepted;
    if (!agree(valid.flatMap((readings) => readings.slice(0, 1)))) return unknownFormat(linked);
    return agree(valid.flat()) ? first : unknownRenderer(linked);
  }

  /** The formats whose strict mode the call may have been made in, given what it means. */
  #formatsOf(call: RecordedCall, accepted: ValidCall | Failed): Format[] {
    const formats = this.#isStrict ? this.#strict.formatsOf(call) : [];
    if (formats.length < 2 || accepted instanceof Failed) return formats;
    const fitting = formats.filter((format) =>
      this.#strict.renderers.some((renderer) => this.#means(call, accepted, format, renderer)),
    );
    return fitting.length > 0 ? fitting : formats;
  }

  /** Whether this strict mode reads the call as `accepted`. */
  #means(call: RecordedCall, accepted: ValidCall, format: Format, renderer: number): boolean {
    const { from, args } = accepted;
    const { undo = (sent) => sent } = this.#strict.modeOf(from, format, renderer);
    const read = this.#admitUndone(this.#answered, call, undo);
    if (read instanceof Failed) return false;
    // A stored result may have shown the call to be in an earlier version of its major.
    const again = read.from === from ? read : acceptArguments(from, cloneJson(read.sent));
    return !(again instanceof Failed) && sameJson(again.args, args);
  }

  #admitUndone(directory: Directory, call: RecordedCall, undo: Undo): ValidCall | Failed {
    const args = readArguments(call.arguments, this.#limits);
    return args instanceof Failed ? args : this.#admit(directory, call, undo(args, this.#limits));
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
    const tool = this.#toolOf(name)?.name ?? name;
    const sent = this.aliases.callOf(tool, { name, arguments: args, schema_version });
    // Admission reads any value here, as it must for a live call.
    const call = { ...sent, schema_version: sent.schema_version as number | undefined };
    const admitted = this.#admission.admit(directory, call);
    return admitted instanceof Failed ? admitted : admitted.accepted;
  }
}

function agree([first, ...others]: ValidCall[]): boolean {
  return others.every(({ args }) => sameJson(args, first?.args));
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
