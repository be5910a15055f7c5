// A recording does not say which renderer listed its tools, nor a bare call which provider made it,
// and their strict modes differ.
import {
  acceptArguments,
  Failed,
  failed,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import { FORMATS, type Format } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, sameJson, type Json, type JsonObject } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import {
  PROVIDERS,
  RENDERER,
  strictModeOf,
  strictSpeller,
  type StrictMode,
} from "../../providers/index.js";
import { choice } from "../options.js";
import type { RecordedCall } from "./find.js";

const RENDERERS = Array.from({ length: RENDERER }, (_, index) => RENDERER - index);

const STRICT_FORMATS = FORMATS.filter((format) => PROVIDERS[format].listing.strict !== undefined);

export class StrictReadings {
  /** The renderers that a call may be from, newest first. */
  readonly renderers: number[];
  readonly #bareFormats: Format[];
  readonly #modes = new Map<string, StrictMode>();

  /** Throws `invalid_options`. */
  constructor(
    { renderer, format }: { renderer?: number; format?: Format },
    projectFormat: Format,
    private readonly limits: Limits | undefined,
    /** The renderer of the run that will read what is written. */
    readonly writer = RENDERER,
  ) {
    if (renderer !== undefined && !RENDERERS.includes(renderer)) {
      const message = `renderer must be a number from 1 to ${RENDERER}, not ${renderer}.`;
      throw new ToolpinError("invalid_options", message);
    }
    this.renderers = renderer === undefined ? RENDERERS : [renderer];
    if (format !== undefined) this.#bareFormats = [choice("format", format, FORMATS)];
    else if (STRICT_FORMATS.includes(projectFormat)) this.#bareFormats = [projectFormat];
    else this.#bareFormats = STRICT_FORMATS;
  }

  /** The formats that a call may be in. */
  formatsOf({ format }: RecordedCall): Format[] {
    return format === undefined ? this.#bareFormats : [format];
  }

  modeOf({ tool, version, contract }: LinkedVersion, format: Format, renderer: number): StrictMode {
    const key = JSON.stringify([format, renderer, tool, version]);
    const mode =
      this.#modes.get(key) ??
      strictModeOf(format, { name: "tool", tool, version, contract }, renderer);
    this.#modes.set(key, mode);
    return mode;
  }

  /**
   * Arguments that a new strict run reads as `meant` in each of `formats`, if there are any:
   * `written` itself where that will do, and otherwise the `writer`'s spelling.
   */
  spell(meant: ValidCall, written: JsonObject, formats: Format[]): JsonObject | undefined {
    const { at } = meant;
    const modes = formats.map((format) => this.modeOf(at, format, this.writer));
    const isReadRightly = (args: Json): boolean =>
      modes.every(({ undo }) => {
        if (undo === undefined) return args === written;
        const read = acceptArguments(at, cloneJson(undo(args, this.limits)));
        return !(read instanceof Failed) && sameJson(read.args, meant.args);
      });
    if (isReadRightly(written)) return written;
    const strict = modes[0]?.strict;
    if (strict === undefined) return undefined;
    const spell = strictSpeller(strict, at.contract);
    // Where strict mode cannot leave a field out, its default means the same.
    return [written, meant.args]
      .map((args) => spell(strict.schema, args))
      .filter(isJsonObject)
      .find(isReadRightly);
  }
}

export function unknownFormat(linked: LinkedVersion): Failed {
  return failed("unknown_schema_version", linked, {
    message:
      "Providers' strict modes spell this call differently, and it does not say whose it is. Give its format, such as openai-chat or anthropic, with --format or the option format.",
    hint: "Give the format.",
  });
}

export function unknownRenderer(linked: LinkedVersion): Failed {
  return failed("unknown_schema_version", linked, {
    message:
      "In strict mode, a null in this call means null under renderer 1, and a field left out under renderer 2. Give the renderer that its run's checkpoint names, with --renderer or the option renderer.",
    hint: "Give the renderer.",
  });
}
