// Finds the keys of an example call that are a field's old name.
import { collectOldNames, labelOf, type History } from "../../../../runtime/call/index.js";
import { TAG_KEYS, type VersionId } from "../../../../runtime/core/catalog.js";
import { groupBy } from "../../../../runtime/core/lists.js";
import {
  formatPath,
  isUnder,
  moved,
  readMoves,
  readPath,
  type Move,
  type Path,
} from "../../../../runtime/core/path.js";
import { nameOf } from "../../../../runtime/core/text.js";
import { schemasAt } from "../../../adapters/shapes.js";
import type { Plan, StepPlan } from "../../../plan/plan.js";
import type { Version } from "../../../project/model.js";
import { idOf } from "../../../project/steps.js";
import type { Example } from "./examples.js";
import type { Key } from "./keys.js";
import type { Fault } from "./names.js";

/** A fault, and the word at `offset` that has it. */
export type Finding = Fault & { word: string; offset: number };

type Fields = { renames: Move[]; converted: Path[]; topNames: Set<Path[number] | undefined> };

export class RenamedFields {
  private readonly stepsInto: Map<string, StepPlan[]>;
  private readonly fields = new Map<Version, Fields>();

  constructor(plan: Plan) {
    const steps = plan.tools.flatMap((tool) => tool.steps);
    this.stepsInto = groupBy(steps, ({ to }) => labelOf(to));
  }

  /** A key is right as long as one of the versions that are listed under the name has it. */
  findIn({ mention, keys, isLoose }: Example): Finding[] {
    const { versions } = mention.meaning;
    if (isLoose && !versions.some((version) => this.knowsAll(version, keys))) return [];
    const [first = [], ...others] = versions.map((version) => this.findOld(version, keys, []));
    const offsets = others.map((found) => new Set(found.map(({ offset }) => offset)));
    return first.filter(({ offset }) => offsets.every((each) => each.has(offset)));
  }

  private knowsAll(version: Version, keys: Key[]): boolean {
    const { topNames } = this.fieldsOf(version);
    return keys.every(({ name }) => topNames.has(name) || declares(version, [name]));
  }

  /** `parent` is in the version's own names, also where the example has older ones. */
  private findOld(version: Version, keys: Key[], parent: Path): Finding[] {
    const { renames, converted } = this.fieldsOf(version);
    if (renames.length === 0) return [];
    return keys.flatMap(({ name, offset, children }): Finding[] => {
      const path: Path = [...parent, name];
      const rename = renames.find(({ from }) => from.length === path.length && isUnder(path, from));
      const within = this.findOld(version, children, rename?.to ?? path);
      if (rename === undefined || typeof name !== "string" || rename.from.at(-1) !== name)
        return within;
      if (isAlias(version, rename)) return within;
      const message = `${nameOf(rename.from)} is not a field of ${labelOf(idOf(version))}: it was renamed.`;
      const remedy = converted.some((each) => isUnder(rename.to, each))
        ? `Write ${nameOf(rename.to)}, and convert the value: it has changed its meaning too.`
        : `Write ${nameOf(rename.to)}.`;
      return [{ code: "prompt-field-renamed", message, remedy, word: name, offset }, ...within];
    });
  }

  private fieldsOf(version: Version): Fields {
    const known = this.fields.get(version);
    if (known !== undefined) return known;
    const names = collectOldNames(this.historyOf(idOf(version)));
    const renames = names.flatMap(({ from, to }) =>
      to !== undefined && declares(version, to) && !declares(version, from) ? [{ from, to }] : [],
    );
    const fields = {
      renames,
      converted: this.convertedIn(idOf(version)),
      topNames: new Set([...TAG_KEYS, ...names.map(({ from }) => from[0])]),
    };
    this.fields.set(version, fields);
    return fields;
  }

  /** The fields that some step has converted, under this version's names. */
  private convertedIn(id: VersionId, later: StepPlan[] = []): Path[] {
    return this.stepsBefore(id, later).flatMap((step) => {
      const renames = readMoves(step.adapter.renames);
      const earlier = this.convertedIn(step.from, [...later, step]);
      return [...step.adapter.converts.map(readPath), ...earlier].map((path) =>
        moved(path, renames),
      );
    });
  }

  /** `later` holds the steps already taken, since a broken project's replacements may form a circle. */
  private stepsBefore(id: VersionId, later: StepPlan[]): StepPlan[] {
    return (this.stepsInto.get(labelOf(id)) ?? []).filter((step) => !later.includes(step));
  }

  private historyOf(id: VersionId, later: StepPlan[] = []): History {
    const arrivals = this.stepsBefore(id, later).map((step) => ({
      from: this.historyOf(step.from, [...later, step]),
      declared: {
        renames: readMoves(step.adapter.renames),
        drops: step.adapter.drops.map(({ path }) => ({ path: readPath(path) })),
        ignores: step.adapter.ignores.map(readPath),
      },
    }));
    return { arrivals };
  }
}

function declares({ input }: Version, path: Path): boolean {
  return schemasAt(input, path, input).length > 0;
}

function isAlias({ contract }: Version, { from }: Move): boolean {
  return contract.aliases?.some((alias) => alias.from === formatPath(from)) ?? false;
}
