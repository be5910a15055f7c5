// A step's `changes`, resolved and turned to face the way in which the adapter runs.
import type { Json } from "../../runtime/core/json.js";
import { isBeneath, startsWith, type Path } from "../../runtime/core/path.js";

export type Move = {
  from: Path;
  to: Path;
  /** It leads into or out of a list, a map or a union, so only a person can write it. */
  manual?: boolean;
};

/** A field about which only the author can decide. `message` is the text of its todo. */
export type Question = Move & {
  about: "conversion" | "unit" | "default" | "drop" | "vanishing";
  /** For `vanishing`: the values of the object that would be lost. */
  values?: Json[];
  /** For `unit`: only the tool's description shows the change. */
  isFromDescription?: boolean;
  message: string;
};

/** `from` and `drops` are paths in what the adapter is given; `to`, `fills` and `values`, in what it returns. */
export type Intent = {
  moves: Move[];
  fills: { path: Path; value: Json }[];
  values: { path: Path; pairs: [from: Json, to: Json][] }[];
  /** `as` is the one value that passes, with the defaults of its own fields filled in. */
  drops: { path: Path; ignore: boolean; as?: Json }[];
  /** The fields that `converted` names. */
  conversions: Move[];
  /** The paths that `sameMeaning` names: as written, and in the newer version's names. */
  same: Path[];
  /** What the changes leave open. Empty until `findQuestions` has been asked. */
  questions: Question[];
};

/** Whether a change or a question concerns anything within this pair of places. */
export function touches(intent: Intent, from: Path, to: Path): boolean {
  const { moves, fills, values, drops, questions } = intent;
  return (
    questions.some((question) => question.about !== "drop" && isBeneath(question.to, to)) ||
    moves.some((move) => isBeneath(move.from, from) || isBeneath(move.to, to)) ||
    fills.some(({ path }) => isBeneath(path, to)) ||
    values.some(({ path }) => startsWith(path, to)) ||
    drops.some(({ path }) => isBeneath(path, from))
  );
}
