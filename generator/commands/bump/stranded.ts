// An edit to a version that is not a tool's newest is undone, so it must live on somewhere else.
// It is recognised there by marks, since a shared schema has another path in each contract that
// uses it.
import type { Contract } from "../../../runtime/core/catalog.js";
import { canonicalJson, isRecord, own, sameJson } from "../../../runtime/core/json.js";
import { editedProblem } from "../../load/contract-edits.js";
import type { Project, Tool, Version } from "../../project/model.js";
import type { Problem } from "../../support/problem.js";
import { list } from "../../support/syntax.js";
import { changeLabel, type MovedDeclarations } from "./intent.js";
import type { ToolBump } from "./rewrite.js";

/** The edits that bump would lose: no tool's newest version has them too. */
export function findStranded(project: Project, bumps: ToolBump[]): Problem[] {
  const carried = new Set(project.tools.flatMap((tool) => unpublishedMarks(project, tool)));
  return bumps.flatMap(({ tool, edited, mint }) =>
    edited.flatMap(({ version, moving }): Problem[] => {
      const { number, contract, pendingEdit } = version;
      if (pendingEdit === undefined || number === mint?.old.number) return [];
      const stranded = { code: "edit-stranded", remedy: remedyFor(tool, version) };
      const isCarried = differences(contract, pendingEdit).every((marks) =>
        marks.some((mark) => carried.has(mark)),
      );
      if (!isCarried) return [{ ...editedProblem(version, pendingEdit, tool.file), ...stranded }];
      const heir = tool.replacedBy ? undefined : (mint?.old ?? tool.versions.at(-1));
      return lostIntent(version, moving, heir).map(([key, code]) => ({
        ...stranded,
        file: tool.file,
        at: ["versions", number, key],
        message: `${code} was not published with ${tool.name}@${number}, so it must be about your edit.`,
      }));
    }),
  );
}

/** What was written for the edit on a version that gets no successor from it. */
function lostIntent(
  version: Version,
  moving: MovedDeclarations,
  heir: Version | undefined,
): [key: string, code: string][] {
  const lost = version.changes
    .filter((_, index) => moving.changes.includes(index))
    .filter((change) => !heir?.changes.some((other) => sameJson(other, change)))
    .map((change): [string, string] => ["changes", changeLabel(change)]);
  if (moving.impact === "next" && heir?.declaredImpact !== version.declaredImpact)
    lost.push(["impact", `impact: "${version.declaredImpact}"`]);
  if (moving.untagged === "next" && heir?.untagged !== version.untagged)
    lost.push(["untagged", `untagged: "${version.untagged}"`]);
  if (moving.adapter === "next" && !heir?.customAdapter)
    lost.push(["adapter", 'adapter: "custom"']);
  return lost;
}

function remedyFor({ name, versions, replacedBy }: Tool, { number }: Version): string {
  const newest = versions.at(-1);
  const discard = `To restore v${number} and lose the edit, run toolpin bump ${name} --discard.`;
  if (replacedBy !== undefined)
    return `${name} is replaced, so it gets no new version. Make the edit in ${replacedBy.tool}. ${discard}`;
  return newest?.published === undefined
    ? `v${newest?.number} is a draft, and does not have this edit. Make it there too, then bump again. ${discard}`
    : `A new version follows v${newest.number}, which does not have this edit. Make it there too, then bump again. ${discard}`;
}

/** What the tool's next published version will change. */
function unpublishedMarks({ tools }: Project, { name, versions, replacedBy }: Tool): string[] {
  const newest = versions.at(-1);
  if (newest === undefined || replacedBy !== undefined) return [];
  const frozen = versions.findLast(({ published }) => published)?.contract;
  // All of a new tool is a difference, so it would match unrelated edits by chance.
  if (frozen === undefined && !tools.some((tool) => tool.replacedBy?.tool === name)) return [];
  return differences(frozen, newest.pendingEdit ?? newest.contract).flat();
}

/** Two differences are the same edit if they have a mark in common. */
type Marks = string[];

/** A keyword, the nearest field above it, and the object that holds it, before and after. */
type Place = { key: string; field: string; holder: [before: unknown, after: unknown] };

function differences(before: Contract | undefined, after: Contract): Marks[] {
  return [...walk({ key: "", field: "", holder: [before, after] }, before, after)];
}

function* walk(place: Place, before: unknown, after: unknown): Generator<Marks> {
  const { key, field } = place;
  if (key === "required" && [before, after].some((side) => Array.isArray(side))) {
    const [old, now] = [list(before), list(after)];
    for (const name of now) if (!old.includes(name)) yield [mark("required", name)];
    for (const name of old) if (!now.includes(name)) yield [mark("optional", name)];
  } else if (isRecord(after) || (Array.isArray(after) && after.some(isRecord))) {
    const [old, now] = [childrenOf(before), childrenOf(after)];
    if (before === undefined) yield marksOf(place, "added");
    if (key === "properties" && sharedKeys(old, now) !== sharedKeys(now, old))
      yield [mark("order", sharedKeys(now, old))];
    for (const name of new Set([...Object.keys(old), ...Object.keys(now)])) {
      const inner = { key: name, field: key === "properties" ? name : field };
      yield* walk({ ...inner, holder: [before, after] }, own(old, name), own(now, name));
    }
  } else if (before === undefined || after === undefined) {
    if (before !== after) yield marksOf(place, after === undefined ? "removed" : [after]);
  } else if (canonicalJson(before) !== canonicalJson(after)) {
    // A shared text or number may sit in unlike fields.
    yield [...marksOf(place, [after]), ...(key === "type" ? [] : [mark(key, before, after)])];
  }
}

/** In a field of the same name, or in the same schema under any name. */
function marksOf({ key, field, holder }: Place, change: unknown): Marks {
  const byName = mark("field", field, key, change);
  // A schema that is only `{ type: "string" }` is too common to identify an edit.
  const isBare = holder.every((side) => Object.keys(childrenOf(side)).join() === "type");
  return isBare ? [byName] : [byName, mark("schema", ...holder, key)];
}

function mark(...parts: unknown[]): string {
  return canonicalJson(parts);
}

function sharedKeys(side: object, other: object): string {
  return Object.keys(side)
    .filter((name) => Object.hasOwn(other, name))
    .join();
}

function childrenOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : Object.fromEntries(list(value).entries());
}
