// What todos and refusals say. A todo names what changed and the line that would settle it.
import type { Json } from "../../runtime/core/json.js";
import { EACH, formatPath, parsePath, reversed, type Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { listed } from "../../runtime/core/text.js";
import { isAssertion } from "../../runtime/schema/keywords.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import { likelyRenames } from "../analysis/diff/renames.js";
import type { Step } from "../project/model.js";
import { isBranch } from "../project/steps.js";
import { keyLiteral, stringLiteral, valueLiteral } from "../support/code.js";
import { describedUnitChange } from "./described-units.js";
import { unitChangeAt } from "./field-index.js";
import type { Move } from "./intent.js";
import type { Place } from "./scope.js";
import { allLiterals, alternativesOf, kindOf, literalsOf } from "./shapes.js";

export function quoted(path: Path): string {
  return stringLiteral(formatPath(path));
}

/** `v1` and `v2`, each with its tool's name where the step leads into another tool. */
export function versionLabels({ from, to }: Step): [older: string, newer: string] {
  const tool = (name: string): string => (from.tool === to.tool ? "" : `${name} `);
  return [`${tool(from.tool)}v${from.number}`, `${tool(to.tool)}v${to.number}`];
}

export class Wording {
  /** The versions that the adapter reads and writes. */
  private readonly source: string;
  private readonly target: string;
  private guesses: Move[] | undefined;

  constructor(
    private readonly step: Step,
    private readonly side: Side,
  ) {
    const [older, newer] = versionLabels(step);
    [this.source, this.target] = side === "input" ? [older, newer] : [newer, older];
  }

  /** Renames to suggest, facing the way in which the adapter runs. */
  likelyMoves(): Move[] {
    const { from, to } = this.step;
    this.guesses ??= likelyRenames(from[this.side] ?? {}, to[this.side] ?? {}, this.side).map(
      (rename) => ({
        from: parsePath(rename.from) ?? [],
        to: parsePath(rename.to) ?? [],
      }),
    );
    return this.side === "input" ? this.guesses : reversed(this.guesses);
  }

  removed(path: Path, likely: Move[]): string {
    const fact = `${this.target} has no ${quoted(path)}.`;
    const drop = `dropped(${quoted(path)})`;
    return likely.length === 0
      ? `${fact} Carry its value across here, or add ${drop} to changes.`
      : `${fact} If it was renamed, add ${this.renames(likely)} to changes; if not, ${drop}.`;
  }

  /** For a result: an old caller can do without an optional field, but not lose one that was renamed. */
  seemsRenamed(move: Move): string {
    const remedy = isBranch(this.step)
      ? "pass it on here"
      : `add ${this.renames([move])} to changes`;
    return `${this.target} callers never get ${this.name(move.from)}. If it is their ${quoted(move.to)}, ${remedy}; if not, remove this.`;
  }

  /** `gone` are source fields with nowhere to go, which this one seems to replace. */
  missing(path: Path, gone: Move[]): string {
    const fill = this.call("backfilled", quoted(path), "value");
    const needs = `${this.target} requires ${this.name(path)}`;
    if (gone.length === 0) {
      return `${needs}, which ${this.source} lacks. Supply it here${this.orAdd(fill)}.`;
    }
    const fact = `${needs} and has no ${listed(gone.map(({ from }) => quoted(from)))}.`;
    const intoList = ({ to, manual }: Move): boolean =>
      manual === true || to.includes(EACH, path.length);
    return gone.some(intoList) || isBranch(this.step)
      ? `${fact} Build it here from what ${this.source} has.`
      : `${fact} If that is a rename, add ${this.renames(gone)} to changes; if not, supply it here.`;
  }

  mayBeAbsent(path: Path): string {
    const fill = this.call("backfilled", quoted(path), "value");
    return `${this.target} requires ${this.name(path)}, which ${this.source} may leave out. Supply it here${this.orAdd(fill)}.`;
  }

  unfitBackfill(value: Json, path: Path): string {
    return `In this branch, ${this.target} does not allow ${valueLiteral(value)} for ${this.name(path)}. Supply it here for each branch, and remove its backfilled(...) from changes.`;
  }

  lostValues(values: Json[], source: Place, target: Place): string {
    const fact = `${this.target} does not allow ${listed(values.map(valueLiteral))} for ${this.name(target.path)}.`;
    const key = (value: Json): string =>
      keyLiteral(typeof value === "string" ? value : JSON.stringify(value));
    const pairs = values.map((value, index) =>
      this.side === "input"
        ? `${key(value)}: newValue`
        : `oldValue${values.length > 1 ? index + 1 : ""}: ${valueLiteral(value)}`,
    );
    const path = quoted((this.side === "input" ? target : source).path);
    const line = this.call("renamedValues", path, `{ ${pairs.slice(0, 8).join(", ")} }`);
    return `${fact} Convert or refuse it here${this.orAdd(line)}.`;
  }

  ambiguousValue(value: Json, options: Json[], path: Path): string {
    return `${valueLiteral(value)} for ${this.name(path)} stands for ${options.map(valueLiteral).join(" or ")} in ${this.target}. Choose one here.`;
  }

  changed(source: Place, target: Place): string {
    const [before, after] = [describe(source), describe(target)];
    const fact =
      before === after
        ? `${this.target} may not accept what ${this.source} allows for ${this.name(target.path)}.`
        : `For ${this.name(target.path)}, ${this.source} has ${before} and ${this.target} has ${after}.`;
    return `${fact} Convert it here, and refuse what does not fit.`;
  }

  nonObjects(path: Path): string {
    return `${this.source} gives ${this.name(path)} no type, so it may not be an object. Convert or refuse other values here.`;
  }

  impossible(path: Path): string {
    return `${this.target} requires ${this.name(path)} and does not allow it, so nothing fits there. Refuse it here.`;
  }

  conditional(path: Path): string {
    return this.side === "input"
      ? `${this.target} has no ${this.name(path)}, which ${this.source} has under a condition. Convert or refuse it here.`
      : `${this.target} has ${this.name(path)} under a condition. Carry its value across here.`;
  }

  rules(path: Path, keywords: string[]): string {
    return `${this.target} sets ${keywords.join(", ")} on ${this.name(path)}, which may not hold. Meet that here, or refuse what does not.`;
  }

  manualMove({ from, to }: Move): string {
    return `${quoted(from)} becomes ${quoted(to)} in ${this.target}, across a list, a map or a union. Move it here.`;
  }

  outputWithdrawn(): string {
    return `${this.source} declares no output, but ${this.target} callers were promised one. Build it here.`;
  }

  meaning(): string {
    const [, newer] = versionLabels(this.step);
    return `${newer} is marked impact: "breaking". Convert whatever changed its meaning in ${this.name([])}; if nothing did, add ${this.call("sameMeaning", '""')} to changes.`;
  }

  converted({ to }: Move): string {
    return `${this.name(to)} changes its meaning from ${this.source} to ${this.target}. Convert it in the adapter.`;
  }

  unit(move: Move, [from, to]: [string, string], evidence = ""): string {
    const path = quoted(this.side === "input" ? move.to : move.from);
    const fact = `${this.name(move.to)} seems to change its unit: ${from} in ${this.source}, ${to} in ${this.target}${evidence}.`;
    if (isBranch(this.step)) return `${fact} If so, convert it here; if not, pass it on.`;
    return `${fact} If so, add ${this.call("converted", path)} to changes and convert it in the adapter; if not, add ${this.call("sameMeaning", path)}.`;
  }

  undeclaredUnit(move: Move, [from, to]: [string, string]): string {
    const [older, newer] = this.side === "input" ? [move.from, move.to] : [move.to, move.from];
    const rename = this.call("renamed", `${quoted(older)}, ${quoted(newer)}`);
    return `${this.name(move.to)} seems to have another unit: ${from} in ${this.source}, ${to} in ${this.target}. If so, convert it in the adapter; if not, add ${rename} and ${this.call("sameMeaning", quoted(newer))} to changes.`;
  }

  addedDefault(path: Path, value: Json): string {
    const field = quoted(path);
    return `${this.target} gives ${field} the default ${valueLiteral(value)}, and ${this.source} had none. If leaving it out always meant that, add sameMeaning(${field}) to changes; if not, add backfilled(${field}, value) with the value that it did mean.`;
  }

  drop(path: Path, value: Json): string {
    const field = quoted(path);
    const other = typeof value === "boolean" ? String(!value) : "value";
    return `${field} is dropped, and its default was ${valueLiteral(value)}. Say which value ${this.target} behaves as; only that one will pass. In changes, write dropped(${field}, { as: ${valueLiteral(value)} }) or dropped(${field}, { as: ${other} }).`;
  }

  /** `values` are those of an object that leave no trace once its fields have moved. */
  vanishing(path: Path, values: Json[]): string {
    const shown = values.map(valueLiteral).join(" or ");
    return `${this.name(path)} may be ${shown} in ${this.source}, which is lost when fields move in or out of it. Convert or refuse that here; if it means the same as leaving it out, add ${this.call("sameMeaning", quoted(path))} to changes.`;
  }

  /** Shown to the model, which knows only its own version. */
  refusal(path: Path, as?: Json): string {
    const always = as === undefined ? "" : `, except as ${valueLiteral(as)}`;
    return `${quoted(path)} is no longer supported${always}.`;
  }

  /** `changes` does not cover a branch of a split. */
  private orAdd(line: string): string {
    return isBranch(this.step) ? "" : `, or add ${line} to changes`;
  }

  private name(path: Path): string {
    if (path.length === 0) return this.side === "input" ? "the arguments" : "the result";
    return this.side === "input" ? quoted(path) : `${quoted(path)} in the result`;
  }

  /** A field that seems to change its unit too must not be carried as it is. */
  private renames(moves: Move[]): string {
    const roots = {
      source: this.step.from[this.side] ?? {},
      target: this.step.to[this.side] ?? {},
    };
    return (this.side === "input" ? moves : reversed(moves))
      .flatMap((move) => [
        this.call("renamed", quoted(move.from), quoted(move.to)),
        ...((unitChangeAt(roots, move) ??
        describedUnitChange(this.step.from, this.step.to, this.side, move))
          ? [this.call("converted", quoted(move.to))]
          : []),
      ])
      .join(", ");
  }

  private call(name: string, ...parts: string[]): string {
    const options = this.side === "input" ? [] : ['{ side: "output" }'];
    return `${name}(${[...parts, ...options].join(", ")})`;
  }
}

export function describe({ schema, root }: Pick<Place, "schema" | "root">): string {
  const literals = allLiterals(schema, root);
  const shapes = alternativesOf(schema, root).map((shape) => describeShape(shape, root));
  return literals?.length === 0 ? "never valid" : [...new Set(shapes)].filter(Boolean).join(" or ");
}

function describeShape(shape: SchemaObject, root: SchemaObject): string {
  const literals = literalsOf(shape, root);
  if (literals !== undefined && (shape.enum !== undefined || shape.const !== undefined)) {
    return `${literals.length > 1 ? "one of " : ""}${listed(literals.map(valueLiteral))}`;
  }
  const fields = [...fieldsOf(shape)].map(([name, field]) => {
    const [only, ...more] = allLiterals(field, root) ?? [];
    return only === undefined || more.length > 0 ? name : `${name}: ${valueLiteral(only)}`;
  });
  if (fields.length > 0) return `{ ${listed(fields, 5)} }`;
  const type = String(shape.type ?? kindOf(shape) ?? "any value");
  const limits = Object.entries(shape)
    .filter(([keyword]) => isAssertion(keyword) && !/^(type|additionalProperties)$/.test(keyword))
    .filter(([, value]) => typeof value !== "object")
    .map(([keyword, value]) => `${keyword} ${valueLiteral(value)}`);
  const article = /^(null|any)/.test(type) ? "" : /^[aio]/.test(type) ? "an " : "a ";
  return `${article}${type}${limits.length === 0 ? "" : ` (${limits.join(", ")})`}`;
}
