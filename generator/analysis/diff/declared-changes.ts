// Rewrites a walk's notes in terms of the declared changes. A break always stays a break.
import type { Change } from "../../../runtime/core/changes.js";
import { own, sameJson, type Json } from "../../../runtime/core/json.js";
import {
  formatPath,
  parsePath,
  samePath,
  startsWith,
  type Path,
} from "../../../runtime/core/path.js";
import { listWords, show } from "../describe.js";
import { fieldNames, fieldTerm } from "../prover/children.js";
import type { Term } from "../prover/shape.js";
import { reach } from "./reach.js";
import { isAboutDefault, type RuleId } from "./rules.js";
import { defaultHolder } from "./walk/annotations.js";
import { compareTerms } from "./walk/index.js";
import {
  byRole,
  isBreak,
  note,
  subject,
  type Note,
  type Place,
  type Versions,
  type Walk,
} from "./walk/place.js";
import { valuesRemark } from "./walk/values.js";

type Declared<Kind> = Extract<Change, { kind: Kind }>;

/** A finished walk. `requires` reads the schemas as written, since an alias hides `required`. */
export type Walked = {
  walk: Walk;
  terms: Versions<Term>;
  requires: Versions<(path: Path) => boolean>;
};

/** Removes the notes that match, and returns them. */
function withdraw(walk: Walk, matches: (found: Note) => boolean): Note[] {
  const taken = walk.notes.filter(matches);
  walk.notes = walk.notes.filter((found) => !matches(found));
  return taken;
}

function firstWitness(notes: Note[]): Pick<Note, "witness"> {
  const witness = notes.find((found) => found.witness !== undefined)?.witness;
  return witness === undefined ? {} : { witness };
}

/** Adds a note in place of `replaced`, and keeps their witness. */
function report(
  walk: Walk,
  rule: RuleId,
  path: Path,
  message: string,
  replaced: Note[] = [],
): void {
  walk.notes.push({ rule, path, olderPath: path, message, ...firstWitness(replaced) });
}

export function applyChanges(walked: Walked): void {
  const { changes } = walked.walk;
  const renames = changes.filter((change) => change.kind === "renamed");
  // Outer fields first, since comparing one under its new name brings up the fields within.
  for (const change of renames.toSorted((a, b) => a.from.length - b.from.length))
    applyRename(walked, change);
  for (const change of changes) {
    if (change.kind === "renamedValues") applyValues(walked.walk, change.at, change);
    else if (change.kind === "backfilled") applyBackfill(walked, change.at, change);
    else if (change.kind === "dropped") applyDrop(walked.walk, change.at, change);
    else if (change.kind === "converted") applyConversion(walked.walk, change.at);
  }
}

function applyConversion(walk: Walk, path: Path): void {
  const message = `${subject(walk.side, path)} changes its meaning, and is converted.`;
  report(walk, "value-converted", path, message);
}

/** For a field whose `required` the walk could not see, as it was renamed or has an alias. */
export function noteRequirement({ walk, requires }: Walked, place: Place): void {
  const [was, is] = [requires.older(place.olderPath), requires.newer(place.path)];
  if (was === is) return;
  const message = `${subject(walk.side, place.path)} is ${is ? "now" : "no longer"} required.`;
  note(walk, place, { rule: is ? "required-added" : "required-removed", message });
}

/** Compares a field under its two names, as though nothing had moved. */
function compareAcross(walked: Walked, from: Path, to: Path, safe: boolean): void {
  const { walk, terms, requires } = walked;
  const older = reach(walk.space, terms.older, from);
  const newer = reach(walk.space, terms.newer, to);
  if (older === undefined || newer === undefined) return;
  const { trail } = byRole(walk.side, { older, newer }).sender;
  const place: Place = {
    path: to,
    olderPath: from,
    trail,
    safe,
    omissible: walk.side === "input" && !requires.older(from),
  };
  noteRequirement(walked, place);
  const [was, is] = [String(from.at(-1)), String(to.at(-1))];
  // Within a union, the field of each branch is compared with that of the branch's partner.
  const parents = walk.objects.filter(
    ({ place: { path, olderPath }, shapes }) =>
      samePath([...olderPath, was], from) &&
      samePath([...path, is], to) &&
      fieldNames(shapes.older).includes(was) &&
      fieldNames(shapes.newer).includes(is),
  );
  if (parents.length === 0) compareTerms(walk, { older: older.term, newer: newer.term }, place);
  for (const { place: parent, shapes } of parents) {
    const descent = byRole(walk.side, {
      older: { shape: shapes.older, key: was },
      newer: { shape: shapes.newer, key: is },
    }).sender;
    const fields = {
      older: fieldTerm(walk.space, shapes.older, was),
      newer: fieldTerm(walk.space, shapes.newer, is),
    };
    compareTerms(walk, fields, { ...place, trail: [...parent.trail, descent] });
  }
}

function applyRename(walked: Walked, change: Declared<"renamed">): void {
  const { walk } = walked;
  const [from, to] = [parsePath(change.from), parsePath(change.to)];
  if (from === undefined || to === undefined) return;
  const renaming = `${subject(walk.side, from)} is renamed to ${subject(walk.side, to)}`;
  const at = { path: to, olderPath: from };
  if (change.alias) {
    compareAlias(walked, from, to, to);
    const message = `${renaming}, and both names are accepted.`;
    walk.notes.push({ ...at, rule: "field-aliased", message });
    return;
  }
  const replaced = withdraw(walk, (found) =>
    found.rule === "field-removed" || found.rule === "field-unlisted"
      ? samePath(found.olderPath, from)
      : found.field !== undefined && samePath(found.path, to),
  );
  walk.notes.push({
    ...at,
    rule: "field-renamed",
    message: `${renaming}.`,
    ...firstWitness(replaced),
  });
  compareAcross(walked, from, to, false);
}

/** As shown, an aliased field has a note in its description, no `required`, and a default under one name only. */
function compareAlias(walked: Walked, from: Path, to: Path, shown: Path): void {
  const { walk } = walked;
  const isAbout = ({ path }: Note): boolean =>
    [from, to, shown].some((field) => startsWith(path, field));
  withdraw(
    walk,
    (found) =>
      isAbout(found) &&
      (!isBreak(walk.side, found) ||
        isAboutDefault(found.rule) ||
        (found.rule === "required-added" && samePath(found.path, to))),
  );
  compareAcross(walked, from, to, true);
  withdraw(walk, ({ rule, path }) => rule === "description-changed" && samePath(path, to));
}

/** For an alias that the older version had and the newer has not. */
export function applyEndedAlias(walked: Walked, older: Path, current: Path): void {
  const { walk } = walked;
  const removed = withdraw(
    walk,
    ({ rule, olderPath }) => rule === "field-removed" && samePath(olderPath, older),
  );
  if (removed.length === 0) return;
  if (reach(walk.space, walked.terms.newer, current) !== undefined)
    compareAlias(walked, current, current, older);
  const message = `${subject(walk.side, older)} is no longer accepted as a name for ${subject(walk.side, current)}.`;
  report(walk, "alias-removed", older, message, removed);
}

function applyValues(walk: Walk, path: Path, { values }: Declared<"renamedValues">): void {
  const replaced = withdraw(
    walk,
    (found) =>
      found.values !== undefined && (samePath(found.path, path) || samePath(found.olderPath, path)),
  );
  const isMapped = (value: Json): boolean =>
    own(values, typeof value === "string" ? value : JSON.stringify(value)) !== undefined;
  const isTarget = (value: Json): boolean =>
    Object.values(values).some((target) => sameJson(target, value));
  const pairs = Object.entries(values).map(([was, is]) => `${show(was)} is now ${show(is)}`);
  const unexplained = replaced.flatMap((found) => {
    const direction = found.rule === "enum-narrowed" ? "narrowed" : "widened";
    const rest =
      found.values?.filter((value) => !(direction === "narrowed" ? isMapped : isTarget)(value)) ??
      [];
    if (rest.length === found.values?.length) return [found];
    const { path: at, olderPath } = found;
    return rest.length === 0
      ? []
      : [{ path: at, olderPath, ...valuesRemark(walk.side, at, direction, rest) }];
  });
  const message = `In ${subject(walk.side, path)}, ${listWords(pairs, "and")}.`;
  report(walk, "values-renamed", path, message, replaced);
  walk.notes.push(...unexplained);
}

function applyBackfill(
  { walk, terms }: Walked,
  path: Path,
  { value }: Declared<"backfilled">,
): void {
  const { side, space } = walk;
  const rules: RuleId[] =
    side === "input"
      ? ["required-added", "field-added", "default-added"]
      : ["field-removed", "required-removed"];
  const about = walk.notes.filter(
    (found) =>
      rules.includes(found.rule) && (samePath(found.path, path) || samePath(found.olderPath, path)),
  );
  for (const found of about) found.field = undefined;
  const field = reach(space, terms.newer, path);
  const isDefault =
    field !== undefined &&
    space.shapes(field.term).some((shape) => sameJson(defaultHolder(shape)?.default, value));
  // Omitting the field then means one thing in an older call, and another in a newer one.
  if (side === "input" && !isDefault && !about.some((found) => isBreak(side, found))) {
    const message = `An older call that omits ${subject(side, path)} gets ${show(value)}, and a newer one does not.`;
    report(walk, "field-backfilled", path, message);
    return;
  }
  for (const found of about)
    found.message = `${found.message.slice(0, -1)}; older ${side === "input" ? "calls" : "callers"} get ${show(value)}.`;
}

function applyDrop(walk: Walk, path: Path, { ignore, as }: Declared<"dropped">): void {
  const replaced = withdraw(
    walk,
    ({ rule, olderPath }) =>
      (rule === "field-removed" || rule === "field-unlisted") && samePath(olderPath, path),
  );
  const exception = as === undefined ? "" : `, unless it is ${show(as)}`;
  const fate = ignore ? "is served without it" : `is refused${exception}`;
  const message = `${JSON.stringify(formatPath(path))} is dropped; an older call that sends it ${fate}.`;
  report(walk, "field-removed", path, message, replaced);
}
