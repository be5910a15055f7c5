import type { Step } from "../core/catalog.js";
import { isJsonObject, type Json, type JsonObject } from "../core/json.js";
import {
  EACH,
  originOf,
  readMoves,
  readPath,
  reversed,
  type Move,
  type Path,
} from "../core/path.js";
import { refusePromise, settle } from "../core/plain-json.js";
import { quote } from "../core/text.js";
import type { LinkedVersion } from "./version.js";

export type Backfill = {
  /** As declared. */
  text: string;
  path: Path;
  /** Where the older version would have it; nowhere if that name went to another field. */
  olderPath: Path | undefined;
  repeats: boolean;
  value: Json;
  message: string;
};

/** What a step declares, parsed. */
type Declared = { forward: Move[]; back: Move[]; backfills: Backfill[]; ignores: Path[] };

/** One step of a chain, with the versions at its ends. */
export class Link {
  /** The step's own, giving plain JSON or throwing. */
  readonly upgrade: (args: JsonObject) => JsonObject;
  #declared: Declared | undefined;

  constructor(
    readonly step: Step,
    readonly from: LinkedVersion,
    readonly to: LinkedVersion,
  ) {
    this.upgrade = step.derived ? (step.upgrade as Link["upgrade"]) : (args) => settled(step, args);
  }

  get declared(): Declared {
    return (this.#declared ??= readDeclared(this.step));
  }
}

function settled(step: Step, args: JsonObject): JsonObject {
  const returned = step.upgrade(args);
  const output = settle(returned, args);
  if (isJsonObject(output)) return output;
  refusePromise(returned);
  throw new TypeError(
    "The adapter must return an object of plain JSON: no Date, Map, NaN or the like.",
  );
}

function readDeclared({ renames, backfills = [], ignores = [] }: Step): Declared {
  const forward = readMoves(renames);
  const back = reversed(forward);
  return {
    forward,
    back,
    ignores: ignores.map(readPath),
    backfills: backfills.map(({ path: text, value }) => {
      const path = readPath(text);
      return {
        text,
        path,
        olderPath: originOf(path, forward),
        repeats: path.includes(EACH),
        value,
        message: `The call did not give ${quote(text)}, so ${quote(value)} was used.`,
      };
    }),
  };
}
