import type { Json } from "../../../runtime/core/json.js";
import type { Schema } from "../../../runtime/core/schema-types.js";
import { withoutWording } from "../../../runtime/schema/keywords.js";
import { mapSubschemas } from "../../../runtime/schema/walk.js";
import {
  fieldTerm,
  itemTerm,
  knownNames,
  namesSameFields,
  requiredNames,
  restTerm,
  tupleLength,
} from "./children.js";
import { haveOtherTags, mixtures, optionalTag, unmixed } from "./declared.js";
import { gapsBetween } from "./gaps.js";
import { mentionsUnevaluated } from "./prepare.js";
import { isListed, NOTHING, schemasOf, sizeOf, termOf, type Shape, type Term } from "./shape.js";
import type { Space } from "./space.js";

/** Counted in steps, not time, so that every machine gives the same verdict. */
const MOST_STEPS = 600_000;
const MOST_DEPTH = 250;

/** Proves that sets of values lie within others. "No" always means "not proved". */
export class Prover {
  readonly #verdicts = new Map<string, boolean>();
  /** Claims taken as true, oldest first. A later one may rest on an earlier one. */
  readonly #accepted: string[] = [];
  /** `fits` does not check `unevaluated*`, so with those it cannot judge objects and arrays. */
  readonly #judgesContainers: boolean;
  readonly #assertionIds = new Map<Schema, number>();
  #steps = 0;
  #depth = 0;

  constructor(
    readonly space: Space,
    schemas: Schema[],
  ) {
    this.#judgesContainers = ![space.root, ...schemas].some(mentionsUnevaluated);
  }

  /** The whole comparison has used up its allowance, and whatever takes part in it should stop. */
  get isSpent(): boolean {
    return this.#steps + this.space.lookups > MOST_STEPS;
  }

  /** Whether every value of `source` is in `target`. A recursive schema may assume its own claim. */
  includes(source: Term, target: Term): boolean {
    if (this.isSpent) return false;
    const { space } = this;
    const given = schemasOf(source).map((schema) => space.id(schema));
    const wanted = schemasOf(target).filter(
      (schema) => schema !== true && !given.includes(space.id(schema)),
    );
    if (wanted.length === 0) return true;
    const claim = `${space.key(source)} in ${space.key(termOf(...wanted))}`;
    const known = this.#verdicts.get(claim);
    if (known !== undefined) return known;

    const mark = this.#accepted.push(claim) - 1;
    this.#verdicts.set(claim, true);
    const targets = space.shapes(termOf(...wanted));
    if (space.shapes(source).every((shape) => this.covers(shape, targets))) return true;
    for (const doubtful of this.#accepted.splice(mark)) this.#verdicts.delete(doubtful);
    this.#verdicts.set(claim, false);
    return false;
  }

  covers(source: Shape, targets: Shape[]): boolean {
    return this.leftover(source, targets) === undefined;
  }

  isEmpty(shape: Shape): boolean {
    return this.covers(shape, []);
  }

  /** Whether a value of the shape may also fit `schema`, going by their plain keywords. */
  allows(shape: Shape, schema: Schema): boolean {
    return this.space.refine(shape, schema).some((both) => !this.#contradicts(both));
  }

  /** Whether two shapes may share a value, going by their plain keywords. */
  overlap(a: Shape, b: Shape): boolean {
    return a.kind === b.kind && !this.#contradicts({ ...a, parts: [...a.parts, ...b.parts] });
  }

  /** Those of `targets` that neither their kind nor a tag sets apart from `source`. */
  rivals(source: Shape, targets: Shape[]): Shape[] {
    const alike = targets.filter(({ kind }) => kind === source.kind);
    if (source.kind !== "object" || alike.length < 2) return alike;
    return alike.filter((target) => !haveOtherTags(this.space, source, target));
  }

  /** The same as `allows`, but quick to see that a branch has another tag. */
  meets(shape: Shape, branch: Schema): boolean {
    const isApart = (other: Shape): boolean =>
      other.kind !== shape.kind ||
      (shape.kind === "object" && haveOtherTags(this.space, shape, other));
    return !this.space.shapes(termOf(branch)).every(isApart) && this.allows(shape, branch);
  }

  /** Equal for schemas that differ only in their wording. */
  assertionsId(schema: Schema): number {
    const id = this.#assertionIds.get(schema) ?? this.space.id(assertionsOf(schema));
    this.#assertionIds.set(schema, id);
    return id;
  }

  /** A piece of `source` that is not proved to lie in the union of `targets`, if there is one. */
  leftover(source: Shape, targets: Shape[]): Shape | undefined {
    this.#steps += 1;
    if (this.#depth > MOST_DEPTH || this.isSpent) return source;
    this.#depth += 1;
    const piece = this.#subtractCalls(source, this.rivals(source, targets));
    this.#depth -= 1;
    return piece;
  }

  /** A field of another branch counts as declared only in a call that fits that branch. */
  #subtractCalls(source: Shape, targets: Shape[]): Shape | undefined {
    if (!source.lenders?.length) return this.#subtract(source, targets);
    const plain = this.#subtract(unmixed(source), targets);
    if (plain !== undefined) return plain;
    if (targets.some((target) => this.#takesAll(source, target))) return undefined;
    for (const mixed of mixtures(source)) {
      const piece = this.leftover(mixed, targets);
      if (piece !== undefined) return piece;
    }
    return undefined;
  }

  #takesAll(source: Shape, target: Shape): boolean {
    return gapsBetween(this, source, target).next().done === true;
  }

  #subtract(source: Shape, targets: Shape[]): Shape | undefined {
    const { space } = this;
    const listed = targets.filter(isListed).flatMap((target) => space.members(target) ?? []);
    const members = this.#members(source, listed.length);
    if (members !== undefined) {
      return members.every((value) => targets.some((target) => space.admits(target, value)))
        ? undefined
        : source;
    }
    const tags =
      targets.length < 2 ? [] : targets.map((target) => optionalTag(space, source, target));
    // The likeliest go first, since a proof that fails may do so deep down.
    const likely = targets
      .filter((_, index) => tags[index] === undefined)
      .toSorted((a, b) => Number(namesSameFields(source, b)) - Number(namesSameFields(source, a)));
    if (likely.some((target) => this.#takesAll(source, target)) || this.#contradicts(source))
      return undefined;

    // The values that carry their tag have few places to go, so a loss shows soonest among them.
    const tag = tags.find((name) => name !== undefined);
    for (const tagged of tag === undefined ? [] : space.refine(source, { required: [tag] })) {
      const piece = this.leftover(tagged, targets);
      if (piece !== undefined) return piece;
    }

    // "A without B lies in C" is "A lies in B or C".
    const ruledOut = source.excluded.flatMap((schema) => space.shapes(termOf(schema)));
    const positive = { ...source, excluded: [] };
    const near = [...this.rivals(source, ruledOut), ...targets].filter((target) =>
      this.overlap(positive, target),
    );
    const isPlain = [source, ...near].every(({ excluded }) => excluded.length === 0);
    if (isPlain && near.length < 2) return source;
    const piece = this.#splitAlong(positive, near);
    return piece && { ...piece, excluded: [...piece.excluded, ...source.excluded] };
  }

  /** Takes one target away from `source`, and leaves each way of missing it to the other targets. */
  #splitAlong(source: Shape, targets: Shape[]): Shape | undefined {
    const misses = targets.map((target) => ({
      target,
      gaps: [...gapsBetween(this, source, target)],
    }));
    const ways = misses.map(({ gaps }) => gaps.map(({ violation }) => this.space.id(violation)));
    const missesAllAlike = ways[0]?.some((way) => ways.every((others) => others.includes(way)));
    if (
      missesAllAlike &&
      misses.every(({ gaps }) => gaps.every(({ topic }) => topic !== "exclusion"))
    )
      return source;
    const [best] = misses
      .filter(({ gaps }) => gaps.every(({ splits }) => splits))
      .toSorted((a, b) => a.gaps.length - b.gaps.length);
    if (best === undefined) return source;
    const others = targets.filter((target) => target !== best.target);
    for (const missed of best.gaps.flatMap(({ violation }) =>
      this.space.refine(source, violation),
    )) {
      const piece = this.leftover(missed, others);
      if (piece !== undefined) return piece;
    }
    return undefined;
  }

  #members(shape: Shape, limit?: number): Json[] | undefined {
    const isContainer = shape.kind === "object" || shape.kind === "array";
    return isContainer && !this.#judgesContainers ? undefined : this.space.members(shape, limit);
  }

  #contradicts(shape: Shape): boolean {
    this.#steps += 1;
    if (this.isSpent) return false;
    const members = this.#members(shape);
    if (members !== undefined) return members.length === 0;
    const { least, most } = sizeOf(shape);
    if (least > most) return true;
    const isVoid = (term: Term): boolean => this.includes(term, NOTHING);
    if (shape.kind === "array") {
      const length = Math.min(least, tupleLength(shape) + 1);
      return Array.from({ length }, (_, index) => itemTerm(shape, index)).some(isVoid);
    }
    if (shape.kind !== "object") return false;
    const { space } = this;
    const isBarred = (name: string): boolean => isVoid(fieldTerm(space, shape, name));
    const required = requiredNames(shape);
    if (required.length > most || required.some(isBarred)) return true;
    if (least <= required.length || !isVoid(restTerm(space, shape))) return false;
    return knownNames(space, shape).filter((name) => !isBarred(name)).length < least;
  }
}

function assertionsOf(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  return mapSubschemas(withoutWording(schema), assertionsOf);
}
