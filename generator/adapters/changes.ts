// Checks a step's `changes` against its two schemas, and resolves them into each side's intent.
import { distance } from "fastest-levenshtein";
import type { Change } from "../../runtime/core/changes.js";
import {
  destinationOf,
  EACH,
  formatPath,
  isBeneath,
  moved,
  originOf,
  parsePath,
  reversed,
  samePath,
  startsWith,
  type Path,
} from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { listed } from "../../runtime/core/text.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Step } from "../project/model.js";
import { stringLiteral } from "../support/code.js";
import type { Problem } from "../support/problem.js";
import { ChangeFault, type Edition } from "./change-fault.js";
import { checkFill, resolveAs, resolvePairs } from "./change-values.js";
import { isUnitNewlyStated } from "./hidden-units.js";
import type { Intent, Move } from "./intent.js";
import { quoted, versionLabels } from "./messages.js";
import { findQuestions } from "./questions.js";
import { pathsOf, schemasAt, soleObject } from "./shapes.js";

type Of<Kind> = Extract<Change, { kind: Kind }>;

/** `input` faces from the older version to the newer, and `output` the other way. */
export function resolveChanges(step: Step): Record<Side, Intent> & { problems: Problem[] } {
  const faults = new Map<number, ChangeFault>();
  const input = new Resolver(step, "input").resolve(faults);
  const output = new Resolver(step, "output").resolve(faults);
  const problems = [...faults]
    .toSorted(([a], [b]) => a - b)
    .map(([index, { code, message, remedy }]) => {
      return { code, file: step.tool.file, at: [...step.at, "changes", index], message, remedy };
    });
  return { input, output, problems };
}

class Resolver {
  private readonly older: Edition;
  private readonly newer: Edition;
  /** From the older version to the newer, on either side. */
  private readonly renames: Move[] = [];
  private readonly intent: Intent = {
    moves: [],
    fills: [],
    values: [],
    drops: [],
    conversions: [],
    same: [],
    questions: [],
  };

  constructor(
    private readonly step: Step,
    private readonly side: Side,
  ) {
    const [older, newer] = versionLabels(step);
    const suffix = side === "input" ? "" : "'s output";
    this.older = { label: older + suffix, root: step.from[side] ?? {} };
    this.newer = { label: newer + suffix, root: step.to[side] ?? {} };
  }

  resolve(faults: Map<number, ChangeFault>): Intent {
    const changes = [...this.step.changes.entries()].filter(([, { side }]) => side === this.side);
    const attempt = (index: number, work: () => void): void => {
      try {
        work();
        faults.delete(index);
      } catch (error) {
        if (!(error instanceof ChangeFault)) throw error;
        faults.set(index, error);
      }
    };
    // A rename may be written in terms of its parent's, which may come later in the list.
    for (let found = -1; found < this.renames.length;) {
      const isFirst = found === -1;
      found = this.renames.length;
      for (const [index, change] of changes) {
        if (change.kind !== "renamed" || !(isFirst || faults.has(index))) continue;
        attempt(index, () => this.rename(change));
      }
    }
    const moves = this.renames.map((move) => ({ ...move, manual: !this.canFollow(move) }));
    this.intent.moves = this.side === "input" ? moves : reversed(moves);
    for (const [index, change] of changes) {
      if (faults.has(index)) continue;
      if (change.kind === "renamed" && change.alias) attempt(index, () => this.checkAlias(change));
      if (change.kind === "dropped") attempt(index, () => this.drop(change));
      if (change.kind === "backfilled") attempt(index, () => this.backfill(change));
      if (change.kind === "renamedValues") attempt(index, () => this.renameValues(change));
    }
    // These two are checked against all of the other changes.
    for (const [index, change] of changes)
      if (change.kind === "converted") attempt(index, () => this.convert(change));
    for (const [index, change] of changes)
      if (change.kind === "sameMeaning") attempt(index, () => this.keepMeaning(change));
    return this.intent;
  }

  private rename(change: Of<"renamed">): void {
    let from = this.find(change.from, this.older, "rename-source-missing", "to rename");
    let to = this.find(change.to, this.newer, "rename-target-missing", "to rename it to");
    while (from.at(-1) === EACH && to.at(-1) === EACH)
      [from, to] = [from.slice(0, -1), to.slice(0, -1)];
    const rival = this.renames.find((move) => samePath(move.from, from) || samePath(move.to, to));
    if (rival !== undefined) {
      throw conflict(`${quoted(rival.from)} is already renamed to ${quoted(rival.to)}.`);
    }
    if (change.from === change.to) {
      const message = `${quoted(from)} is renamed to itself.`;
      throw new ChangeFault("change-unmatched", message, "Remove this change.");
    }
    this.renames.push({ from, to });
  }

  /** An alias is a second name for a field, so it sits beside that field and is otherwise free. */
  private checkAlias(change: Of<"renamed">): void {
    const invalid = (message: string): ChangeFault =>
      new ChangeFault("alias-invalid", message, "Remove { alias: true }.");
    if (this.side === "output") throw invalid("Only an argument can have an alias.");
    const from = this.find(change.from, this.older, "rename-source-missing", "to rename");
    const to = this.find(change.to, this.newer, "rename-target-missing", "to rename it to");
    if (quoted(to) !== quoted(parsePath(change.to) ?? [])) {
      const message = `An alias needs the path that ${this.newer.label} uses.`;
      throw new ChangeFault("alias-invalid", message, `Rename it to ${quoted(to)}.`);
    }
    const parent = to.slice(0, -1);
    if (!samePath(moved(from.slice(0, -1), this.renames), parent) || to.at(-1) === EACH) {
      throw invalid(
        `${quoted(from)} moves to ${quoted(to)}, but an alias must sit beside its field.`,
      );
    }
    const alias = [...parent, ...from.slice(-1)];
    if (has(this.newer, alias)) {
      throw invalid(
        `${this.newer.label} has a field ${quoted(alias)}, so that cannot be an alias.`,
      );
    }
  }

  private drop(change: Of<"dropped">): void {
    const { moves, drops } = this.intent;
    const path = this.find(change.path, this.older, "change-unmatched", "to drop");
    const move = moves.find(({ from }) => startsWith(from, path));
    if (move) throw conflict(`${quoted(move.from)} is both renamed and dropped.`);
    const rival = drops.find((one) => startsWith(one.path, path) || startsWith(path, one.path));
    if (rival) throw conflict(`${quoted(rival.path)} is already dropped.`);
    const destination = destinationOf(path, moves);
    const count = (edition: Edition, at: Path): number =>
      schemasAt(edition.root, at, edition.root).length;
    const stays = destination && count(this.newer, destination) >= count(this.older, path);
    if (stays || path.at(-1) === EACH) {
      const message = stays
        ? `${this.newer.label} still has ${quoted(destination)}.`
        : `${quoted(path)} is not a field.`;
      throw new ChangeFault("change-unmatched", message, this.choices(change.path, this.older));
    }
    const { ignore, as } = change;
    if (ignore && as !== undefined) {
      const message = `${quoted(path)} cannot both be ignored and pass with only one value.`;
      throw new ChangeFault("change-conflict", message, "Keep only one of ignore and as.");
    }
    drops.push({
      path,
      ignore,
      ...(as !== undefined && { as: resolveAs(as, { ...this.older, path }) }),
    });
  }

  private convert(change: Of<"converted">): void {
    const { older, newer } = this.findInBoth(change.path, "to convert");
    const { conversions, values } = this.intent;
    const [from, to] = this.side === "input" ? [older, newer] : [newer, older];
    if (conversions.some((other) => samePath(other.to, to)))
      throw conflict(`${quoted(newer)} is already converted.`);
    if (values.some(({ path }) => samePath(path, to)))
      throw conflict(`The values of ${quoted(newer)} are both renamed and converted.`);
    const alias = this.step.to.contract.aliases?.find((one) =>
      startsWith(newer, parsePath(one.to) ?? []),
    );
    // A published alias cannot be taken back, and older versions' calls still need converting.
    if (alias && this.side === "input" && this.step.to.published === undefined) {
      const message = `${quoted(newer)} is converted, so a value sent under its old name would be misread.`;
      throw new ChangeFault("alias-invalid", message, "Remove { alias: true }.");
    }
    conversions.push({ from, to });
  }

  /** It must answer something: a question about a field, or about an object that fields leave or enter. */
  private keepMeaning(change: Of<"sameMeaning">): void {
    const { moves, drops, same } = this.intent;
    const written = parsePath(change.path) ?? [];
    const isParent = [
      ...moves.flatMap(({ from, to }) => [from, to]),
      ...drops.map(({ path }) => path),
    ].some((path) => written.length > 0 && isBeneath(path, written));
    if (isParent || change.path === "") {
      same.push(written, moved(written, this.renames));
      return;
    }
    const { older, newer } = this.findInBoth(change.path, "to compare");
    const isAsked = findQuestions(this.step, this.side, { ...this.intent, conversions: [] }).some(
      ({ from, to }) => samePath(this.side === "input" ? to : from, newer),
    );
    // The version that stated another unit, and so raised the question, may since have been pruned.
    if (!isAsked && !isUnitNewlyStated(this.step, this.side, { from: older, to: newer })) {
      const message = `No todo asks whether ${quoted(newer)} means the same.`;
      throw new ChangeFault("change-unmatched", message, "Remove this change.");
    }
    same.push(newer);
  }

  /** A field that both versions have, by its path in each. */
  private findInBoth(text: string, purpose: string): { older: Path; newer: Path } {
    const newer = this.find(text, this.newer, "change-unmatched", purpose);
    const older = originOf(newer, this.renames);
    if (older !== undefined && has(this.older, older)) return { older, newer };
    const message = `${this.older.label} has no ${quoted(newer)}, so there are no values ${purpose}.`;
    const remedy = `If the field was renamed too, add renamed(..., ${quoted(newer)}).`;
    throw new ChangeFault("change-unmatched", message, remedy);
  }

  private backfill(change: Of<"backfilled">): void {
    const [source, target] = this.facing();
    const { moves, fills } = this.intent;
    const path = this.find(change.path, target, "change-unmatched", "to backfill");
    if (fills.some((fill) => samePath(fill.path, path))) {
      throw conflict(`${quoted(path)} is already backfilled.`);
    }
    checkFill(path, change.value, { source, target, moves, side: this.side });
    fills.push({ path, value: change.value });
  }

  private renameValues(change: Of<"renamedValues">): void {
    const { older, newer } = this.findInBoth(change.path, "to rename");
    const path = this.side === "input" ? newer : older;
    if (this.intent.values.some((one) => samePath(one.path, path))) {
      throw conflict(`The values of ${quoted(newer)} are already renamed.`);
    }
    const [before, after] = [
      { ...this.older, path: older },
      { ...this.newer, path: newer },
    ];
    this.intent.values.push({ path, pairs: resolvePairs(change, before, after) });
  }

  private facing(): [source: Edition, target: Edition] {
    return this.side === "input" ? [this.older, this.newer] : [this.newer, this.older];
  }

  /** A path in `edition`'s own names or, where it has no such path, in the other version's. */
  private find(text: string, edition: Edition, code: string, purpose: string): Path {
    const path = parsePath(text) ?? [];
    const moves = edition === this.newer ? this.renames : reversed(this.renames);
    const found = [path, moved(path, moves)].find((one) => one.length > 0 && has(edition, one));
    if (found !== undefined) return found;
    const message = `${edition.label} has no ${stringLiteral(text)} ${purpose}.`;
    throw new ChangeFault(code, message, this.choices(text, edition));
  }

  /** The paths that could be meant, nearest first. */
  private choices(text: string, { root, label }: Edition): string {
    const paths = [...new Set(pathsOf(root, root).map(formatPath))];
    const isOutput = this.side === "output";
    const otherSide =
      this.step[root === this.older.root ? "from" : "to"][isOutput ? "input" : "output"];
    const path = parsePath(text);
    const hint =
      path && otherSide && path.length > 0 && has({ root: otherSide }, path) && !has({ root }, path)
        ? ` If it is about the ${isOutput ? "arguments, remove" : "result, pass"} { side: "output" }.`
        : "";
    if (paths.length === 0) return `Remove this change: ${label} declares no fields.${hint}`;
    const nearest = paths.toSorted((a, b) => distance(a, text) - distance(b, text));
    return `Use one of: ${listed(nearest, 12)}.${hint}`;
  }

  /**
   * Whether gen can write the move. From the nearest object that encloses both of its ends, each end
   * must be reached through plain objects alone, with no list, map or union on the way.
   */
  private canFollow(move: Move): boolean {
    const { from, to } = move;
    const others = this.renames.filter((other) => other !== move);
    const depth = from.findLastIndex((_, length) => {
      const parent = destinationOf(from.slice(0, length), others);
      const isShared = parent !== undefined && isBeneath(to, parent);
      return isShared && has(this.newer, parent);
    });
    const parent = moved(from.slice(0, depth), others);
    return isPlainBelow(this.older, from, depth) && isPlainBelow(this.newer, to, parent.length);
  }
}

function has({ root }: { root: SchemaObject }, path: Path): boolean {
  return schemasAt(root, path, root).length > 0;
}

function isPlainBelow({ root }: Edition, path: Path, depth: number): boolean {
  return path.every((segment, length) => {
    if (length < depth) return true;
    const parents = length === depth ? [] : schemasAt(root, path.slice(0, length), root);
    return segment !== EACH && parents.every((parent) => soleObject(parent, root));
  });
}

function conflict(message: string): ChangeFault {
  return new ChangeFault("change-conflict", message, "Keep only one of the two changes.");
}
