// What a walk over two versions of a schema carries with it.
import type { Change } from "../../../../runtime/core/changes.js";
import type { Json } from "../../../../runtime/core/json.js";
import { formatPath, type Move, type Path } from "../../../../runtime/core/path.js";
import type { Prover } from "../../prover/prover.js";
import type { Shape, Term } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";
import type { Descent } from "../../samples/values.js";
import type { Side } from "../finding.js";
import { impactOf, type RuleId } from "../rules.js";
import type { Recursion } from "./recursion.js";

/** A finding, before declared changes are applied to it. */
export type Note = {
  rule: RuleId;
  path: Path;
  /** Differs from `path` below a renamed field. */
  olderPath: Path;
  message: string;
  witness?: Json;
  unproved?: true;
  suggestion?: string;
  /** The values that an enum lost or gained. */
  values?: Json[];
  /** A field that only one of the versions has. */
  field?: Term;
  /** A value is lost with no refusal, so this does not explain why a call is refused. */
  isSilent?: boolean;
};

export type Walk = {
  side: Side;
  space: Space;
  prover: Prover;
  notes: Note[];
  /** The step's declarations for this side, each with the path that it is about, and its renames. */
  changes: (Change & { at: Path })[];
  moves: Move[];
  /** The objects that were compared field by field. */
  objects: { place: Place; shapes: Versions<Shape> }[];
  /** Looks for a whole value with one of `suspects` at the end of `trail`. */
  findWitness?: (trail: Descent[], suspects: Shape[]) => Json | undefined;
  /** The pairs of terms being compared, and all that have been. */
  active: Set<string>;
  visited: Map<string, number>;
  recursion: Recursion;
  /** How often a pair was passed over, since it is reported elsewhere. */
  skipped: number;
};

export type Place = {
  path: Path;
  olderPath: Path;
  /** The sender's shapes from the root down to this place. */
  trail: Descent[];
  /** An older call may leave this field out. */
  omissible?: boolean;
  /** No value is lost here: that was proved further up. */
  safe?: boolean;
  /** One version does not name this field, so only a break is worth a finding. */
  quiet?: boolean;
  /** Another branch may take what this one refuses, so a break needs a witness. */
  tentative?: boolean;
};

export type Versions<T> = { older: T; newer: T };

export const ROOT: Place = { path: [], olderPath: [], trail: [] };

/** Calls go from the older version to the newer, and results come back. */
export function byRole<T>(side: Side, { older, newer }: Versions<T>): { sender: T; reader: T } {
  return side === "input" ? { sender: older, reader: newer } : { sender: newer, reader: older };
}

export function byAge<T>(side: Side, sender: T, reader: T): Versions<T> {
  return side === "input" ? { older: sender, newer: reader } : { older: reader, newer: sender };
}

/** The place of a field or an item, with the trail left at its parent. */
export function beside(place: Place, segment: Path[number]): Place {
  return {
    ...place,
    path: [...place.path, segment],
    olderPath: [...place.olderPath, segment],
    omissible: false,
  };
}

export function subject(side: Side, path: Path): string {
  if (path.length > 0) return JSON.stringify(formatPath(path));
  return side === "input" ? "The input" : "The result";
}

export function isBreak(side: Side, { rule }: Pick<Note, "rule">): boolean {
  return impactOf(rule, side) === "breaking";
}

export type Remark = Pick<Note, "rule" | "message" | "values" | "field" | "isSilent"> & {
  /** Where a break loses values: the shapes in which to look for one. */
  suspects?: Shape[];
  /** It breaks even if no value is lost. */
  certain?: boolean;
};

export function note(walk: Walk, place: Place, { suspects, certain, ...remark }: Remark): void {
  const breaks = isBreak(walk.side, remark);
  // Once nothing can be proved, every difference would look like a break.
  if ((place.quiet && !breaks) || walk.prover.isOutOfSteps) return;
  const found: Note = { ...remark, path: place.path, olderPath: place.olderPath };
  if (breaks && suspects !== undefined) {
    const witness = walk.findWitness?.(place.trail, suspects);
    if (witness !== undefined) found.witness = witness;
    else if (place.tentative && !certain) return;
    else if (!certain) found.unproved = true;
  }
  walk.notes.push(found);
}
