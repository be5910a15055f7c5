// Finds which of the newest version's arguments a call in one version can set, and which are fixed for it.
import { Failed, type Link, type LinkedVersion } from "../../../../runtime/call/index.js";
import { sameJson, type JsonObject } from "../../../../runtime/core/json.js";
import { leavesOf, type Leaf } from "../../../../runtime/core/leaves.js";
import { valueAt } from "../../../../runtime/core/path.js";
import { findFaults } from "../../../../runtime/schema/faults.js";
import { followDown, fromLeaves, patternOf, shapeAt } from "../leaves.js";
import { waysUp } from "../versions.js";
import { effectOf, lift, samplesOf } from "./probe.js";

export class Reach {
  static readonly #known = new WeakMap<LinkedVersion, Map<LinkedVersion, Reach>>();
  readonly #ways: Link[][];
  #sampled: { lifted: JsonObject[]; patterns: Set<string> } | undefined;

  private constructor(
    private readonly version: LinkedVersion,
    private readonly top: LinkedVersion,
  ) {
    this.#ways = waysUp(version, top);
  }

  static of(version: LinkedVersion, top: LinkedVersion): Reach {
    const byTop = Reach.#known.get(version) ?? new Map<LinkedVersion, Reach>();
    const reach = byTop.get(top) ?? new Reach(version, top);
    Reach.#known.set(version, byTop.set(top, reach));
    return reach;
  }

  /** Whether a caller can choose to send this leaf of `args`, which are in the newest version. */
  canSay(leaf: Leaf, args: JsonObject): boolean {
    return this.#ways.some((links) => {
      const older = followDown(leaf, links);
      const all = fromLeaves(leavesOf(args).flatMap((each) => followDown(each, links) ?? []));
      const shape = older && shapeAt(this.version, all, older.path);
      const fits = shape?.parts.every(
        (part) => findFaults(part, older?.value, shape.root).next().done,
      );
      if (fits || links.every(({ step }) => step.derived)) return fits;
      const { patterns, lifted } = this.#sample();
      if (!patterns.has(patternOf(leaf.path))) return false;
      // A field that has a list of values may have gained this one since.
      const newest = shapeAt(this.top, args, leaf.path)?.parts ?? [];
      if (!newest.some((part) => part.enum !== undefined)) return true;
      return lifted
        .flatMap((each) => leavesOf(each))
        .some(
          ({ path, value }) => value === leaf.value && patternOf(path) === patternOf(leaf.path),
        );
    });
  }

  /** Whether every call arrives with the same value here, and whether that is the leaf's. */
  fixes({ path, value }: Leaf): "same" | "other" | undefined {
    const { lifted, patterns } = this.#sample();
    const [first, ...rest] = lifted.map((args) => valueAt(args, path));
    if (first === undefined || patterns.has(patternOf(path))) return undefined;
    if (!rest.every((each) => sameJson(each, first))) return undefined;
    return sameJson(first, value) ? "same" : "other";
  }

  /** Samples as they arrive, and the places there that some argument decides. */
  #sample(): { lifted: JsonObject[]; patterns: Set<string> } {
    if (this.#sampled !== undefined) return this.#sampled;
    const [lifted, patterns, traced]: [JsonObject[], Set<string>, Set<string>] = [
      [],
      new Set(),
      new Set(),
    ];
    for (const sent of samplesOf(this.version).calls) {
      const top = lift(this.version, sent);
      if (top instanceof Failed || top.at !== this.top) continue;
      lifted.push(top.args);
      for (const leaf of leavesOf(sent)) {
        const seen = `${patternOf(leaf.path)} ${JSON.stringify(leaf.value)}`;
        if (traced.has(seen)) continue;
        traced.add(seen);
        for (const { path } of effectOf(leaf, { sent, top }).leaves) patterns.add(patternOf(path));
      }
    }
    return (this.#sampled = { lifted, patterns });
  }
}
