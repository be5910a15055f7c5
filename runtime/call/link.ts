import type { Step } from "../core/catalog.js";
import { isJsonObject, type JsonObject } from "../core/json.js";
import { EACH, formatPath, originOf, type Path } from "../core/path.js";
import { refusePromise, settle } from "../core/plain-json.js";
import { quote } from "../core/text.js";
import type { Shape } from "../schema/view/index.js";
import { mayCollide } from "./chain/collisions.js";
import { shortcutFor, type Shortcut } from "./chain/shortcut.js";
import { readCallChanges, readResultChanges, type Changes } from "./changes/changes.js";
import type { LinkedVersion } from "./version.js";

/** A backfill of an argument, with all that its warning needs. */
export type Backfill = Changes["backfills"][number] & {
  text: string;
  /** Where the older version would have it; nowhere if that name went to another field. */
  olderPath: Path | undefined;
  repeats: boolean;
  message: string;
};

type Declared = Omit<Changes, "backfills"> & { backfills: Backfill[] };

/** One way through a step: up for calls, down for results. */
export type Direction = {
  /** The schema of what the adapter is given, and of what it returns. */
  source: Shape;
  target: Shape;
  targetAccepts: (value: unknown) => boolean;
  changes: Changes;
  isDerived: boolean;
  /** Whether the adapter's output must be compared with `changes`. Most steps need not pay for it. */
  checksChanges: boolean;
  isSettled: Shortcut;
};

/** One step of a chain, with the versions at its ends. */
export class Link {
  /** The step's own, giving plain JSON or throwing. */
  readonly upgrade: (args: JsonObject) => JsonObject;
  /** On a step that splits: the other links that its adapter may choose. */
  branches: Link[] | undefined = undefined;
  #declared: Declared | undefined;
  #calls: Direction | undefined;
  #results: Direction | undefined;

  constructor(
    readonly step: Step,
    readonly from: LinkedVersion,
    readonly to: LinkedVersion,
  ) {
    this.upgrade = step.derived
      ? (step.upgrade as Link["upgrade"])
      : (args) => plainArguments(step.upgrade(args), args);
  }

  /** What the step declares about arguments. Reading it parses no schema. */
  get declared(): Declared {
    return (this.#declared ??= readDeclared(this.step));
  }

  /** Whether the adapter is generated, and its output needs no edit, no warning and no copy kept. */
  get isPlain(): boolean {
    const { derived, downgrade, backfills, ignores, returningArguments } = this.step;
    const extras = [this.branches, downgrade, backfills, ignores, returningArguments];
    if (!derived || extras.some((extra) => extra !== undefined)) return false;
    return !this.from.prepared.isOpen && !this.calls.checksChanges && !this.to.prepared.hasDefaults;
  }

  get calls(): Direction {
    return (this.#calls ??= this.#direction({
      source: this.from.prepared.shape,
      target: this.to.prepared.shape,
      targetAccepts: this.to.prepared.accepts,
      changes: this.declared,
    }));
  }

  /** Absent unless both versions have an output schema. */
  get results(): Direction | undefined {
    if (this.#results !== undefined) return this.#results;
    const [source, target] = [this.to.outputShape, this.from.outputShape];
    if (source === undefined || target === undefined) return undefined;
    return (this.#results = this.#direction({
      source,
      target,
      targetAccepts: (value) => this.from.compiled.acceptsOutput?.(value) ?? true,
      changes: readResultChanges(this.step),
    }));
  }

  #direction(ends: Omit<Direction, "isDerived" | "checksChanges" | "isSettled">): Direction {
    const { source, changes } = ends;
    const { renames, backfills, values, drops, ignores } = changes;
    const isDerived = this.step.derived === true;
    const checksChanges = isDerived
      ? mayCollide(changes, source)
      : [renames, backfills, values, drops, ignores].some(({ length }) => length > 0);
    return {
      ...ends,
      isDerived,
      checksChanges,
      isSettled: shortcutFor(changes, source, isDerived),
    };
  }
}

/** What a hand-written adapter made of `args`, as plain JSON. Throws if it is none. */
export function plainArguments(returned: unknown, args: JsonObject): JsonObject {
  const output = settle(returned, args);
  if (isJsonObject(output)) return output;
  refusePromise(returned);
  throw new TypeError(
    "The adapter must return an object of plain JSON: no Date, Map, NaN or the like.",
  );
}

function readDeclared(step: Step): Declared {
  const changes = readCallChanges(step);
  const backfills = changes.backfills.map(({ path, value }): Backfill => {
    const text = formatPath(path);
    return {
      text,
      path,
      olderPath: originOf(path, changes.forward),
      repeats: path.includes(EACH),
      value,
      message: `The call did not give ${quote(text)}, so ${quote(value)} was used.`,
    };
  });
  return { ...changes, backfills };
}
