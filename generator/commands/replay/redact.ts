// Takes the secrets out of a call that is to be saved, and out of what is said about a call.
import {
  acceptArguments,
  Failed,
  readArguments,
  upgradeArguments,
  type LinkedVersion,
  type ValidCall,
} from "../../../runtime/call/index.js";
import { cloneJson } from "../../../runtime/core/json-copy.js";
import { isJsonObject, type Json } from "../../../runtime/core/json.js";
import { isUnder, keysOf, valueAt, withValueAt, type Path } from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { listOf, nameOf } from "../../../runtime/core/text.js";
import {
  asWritten,
  describeFault,
  type RecordedCall,
  type Verdict,
} from "../../../runtime/operations/replay/index.js";
import { Matcher, type Shape } from "../../../runtime/schema/view/index.js";
import type { SecretPlaces } from "./secret-places.js";
import { calledAs } from "./tally.js";

export const PLACEHOLDER = "redacted";
/** A shorter secret would be found in other values by chance. */
export const SHORTEST_SOUGHT = 4;
const WITHHELD = "The reason is not shown, since it may quote a secret.";

type Sampler = (schema: SchemaObject) => { value: Json }[];

export class Redactor {
  readonly #samples = new Map<Shape, Json[]>();

  private constructor(
    private readonly places: SecretPlaces,
    private readonly sample: Sampler,
  ) {}

  static async for(places: SecretPlaces): Promise<Redactor> {
    if (places.isEmpty) return new Redactor(places, () => []);
    // Imported late, since it loads ajv.
    const { sampleValues } = await import("../../analysis/samples/index.js");
    return new Redactor(places, sampleValues);
  }

  /** The secrets in a call that are long enough to be sought in other values. */
  secretsOf(version: LinkedVersion, args: Json): string[] {
    return this.everySecretOf(version, args).filter(({ length }) => length >= SHORTEST_SOUGHT);
  }

  /** As text. An adapter may have copied one into a field of its own. */
  everySecretOf(version: LinkedVersion, args: Json): string[] {
    if (this.places.isEmpty) return [];
    const upgraded = attempt(version, args);
    const top = upgraded instanceof Failed ? [] : [{ at: upgraded.at, args: upgraded.args }];
    return [{ at: version, args }, ...top].flatMap((call) =>
      this.places.in(call.at, call.args).flatMap((path) => textsIn(valueAt(call.args, path))),
    );
  }

  /** The same for an invalid call. If its version is not known, any version's marks count. */
  markedIn(tool: string, version: number | undefined, args: Json): string[] {
    return (version === undefined ? this.places.versionsOf(tool) : [version])
      .flatMap((each) => this.places.in({ tool, version: each }, args))
      .flatMap((path) => textsIn(valueAt(args, path)));
  }

  markedInResult(tool: string, result: Json): string[] {
    return this.places.inResult(tool, result).flatMap((path) => textsIn(valueAt(result, path)));
  }

  /**
   * A valid call with a made-up value at each secret place, and wherever one of `secrets` is
   * repeated. It is valid too, and fares the same on its way up; if no such call is found, `undefined`.
   */
  redact(version: LinkedVersion, args: Json, secrets: readonly string[]): Json | undefined {
    const places = this.#placesToRedact(version, args, secrets);
    if (places.length === 0) return args;
    const outcome = outcomeOf(attempt(version, args));
    let redacted = args;
    for (const path of places) {
      if (path.length === 0) return undefined;
      const found = firstOf(
        this.#replacements(version, redacted, path),
        (candidate) => outcomeOf(attempt(version, candidate)) === outcome,
      );
      if (found === undefined) return undefined;
      redacted = found;
    }
    return redacted;
  }

  /** `message` is what would be said of the call's failure, were there no secrets. */
  describe(verdict: Verdict, call: RecordedCall, message: string): string {
    if (this.places.isEmpty) return message;
    const { accepted } = verdict;
    if (accepted === undefined) return this.#describeInvalid(verdict, call, message);
    const [version, args] = [accepted.from, asWritten(accepted, call)];
    const secrets = this.secretsOf(version, args);
    if (this.#placesToRedact(version, args, secrets).length === 0) return message;
    if (verdict.outcome === "ok") return `Its result cannot be upgraded. ${WITHHELD}`;
    // An adapter may quote a value in any form, so it is asked again with no secret to quote.
    const redacted = this.redact(version, args, secrets);
    const again = redacted === undefined ? undefined : attempt(version, redacted);
    return again instanceof Failed ? describeFault(again) : `An adapter stopped it. ${WITHHELD}`;
  }

  /** An explanation quotes keys, and a number where another type was wanted. It never quotes a string. */
  #describeInvalid(verdict: Verdict, call: RecordedCall, message: string): string {
    const { tool, schema_version: version } = calledAs(verdict);
    if (verdict.outcome === "ok" || tool === undefined || version === undefined) return message;
    const args = readArguments(call.arguments);
    const sent = args instanceof Failed ? [] : textsIn(args);
    const quotesNumber = sent.some((text) => /^-?\d/.test(text) && message.includes(text));
    const quoted = verdict.failed.paths.flatMap((path) => {
      const secret = this.places.firstOn({ tool, version }, path);
      if (secret === undefined) return [];
      return secret.length < path.length || quotesNumber ? [secret] : [];
    });
    if (quoted.length === 0) return message;
    return `The call is not valid at ${listOf(quoted, nameOf, "and")}. ${WITHHELD}`;
  }

  #placesToRedact(version: LinkedVersion, args: Json, secrets: readonly string[]): Path[] {
    const marked = this.places.in(version, args);
    if (secrets.length === 0) return marked;
    const { shape } = version.prepared;
    const matcher = new Matcher(shape.root);
    const repeats = (text: string): boolean => secrets.some((secret) => text.includes(secret));
    const visit = (value: Json, path: Path): Path[] => {
      if (marked.some((place) => isUnder(path, place))) return [];
      if (typeof value !== "object") return textsIn(value).some(repeats) ? [path] : [];
      const keys = isJsonObject(value) ? Object.keys(value).filter(repeats) : [];
      if (keys.some((key) => !shape.at(path, args, matcher).names.has(key))) return [path];
      return [...keysOf(value)].flatMap((key) =>
        visit(valueAt(value, [key]) ?? null, [...path, key]),
      );
    };
    return [...marked, ...visit(args, [])];
  }

  /** `args` with other values at `path`, and at last with none. */
  *#replacements({ prepared }: LinkedVersion, args: Json, path: Path): Generator<Json> {
    const { shape: root } = prepared;
    if (typeof valueAt(args, path) === "string") yield withValueAt(args, path, PLACEHOLDER);
    const shape = root.at(path, args, new Matcher(root.root));
    for (const value of this.#samplesOf(shape)) yield withValueAt(args, path, value);
    // To take out an item would shift the paths of those after it.
    if (typeof path.at(-1) === "string") yield withValueAt(args, path, undefined);
  }

  #samplesOf(shape: Shape): Json[] {
    const samples =
      this.#samples.get(shape) ??
      this.sample({ allOf: [{}, ...shape.parts], $defs: shape.root.$defs ?? {} }).map(
        ({ value }) => value,
      );
    this.#samples.set(shape, samples);
    return samples;
  }
}

function attempt(version: LinkedVersion, args: Json): ValidCall | Failed {
  const accepted = acceptArguments(version, cloneJson(args));
  return accepted instanceof Failed ? accepted : upgradeArguments(accepted);
}

function outcomeOf(upgraded: ValidCall | Failed): string {
  return upgraded instanceof Failed ? upgraded.failure.error : "ok";
}

function firstOf<T>(items: Iterable<T>, test: (item: T) => boolean): T | undefined {
  for (const item of items) if (test(item)) return item;
  return undefined;
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
