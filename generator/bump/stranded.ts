// An edit to a version that is not a tool's newest is undone, so it must live on somewhere else.
import type { Contract } from "../../runtime/catalog.js";
import { canonicalJson, isRecord, own } from "../../runtime/json.js";
import { editedProblem } from "../load/contract-edits.js";
import type { Project, Tool, Version } from "../model.js";
import type { Problem } from "../problem.js";

/** The edits that bump would lose: no tool's newest version has them too. */
export function findStranded(project: Project, tools: Tool[]): Problem[] {
  const carried = new Set(project.tools.flatMap(unpublishedDifferences));
  return tools.flatMap((tool) =>
    tool.versions.flatMap((version) => {
      const { contract, pendingEdit } = version;
      if (pendingEdit === undefined) return [];
      if (differences(contract, pendingEdit).every((one) => carried.has(one))) return [];
      const shown = editedProblem(version, pendingEdit, tool.file);
      return [{ ...shown, code: "edit-stranded", remedy: remedyFor(tool, version) }];
    }),
  );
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
function unpublishedDifferences({ versions, replacedBy }: Tool): string[] {
  const newest = versions.at(-1);
  if (newest === undefined || replacedBy !== undefined) return [];
  const frozen = versions.findLast(({ published }) => published)?.contract;
  return differences(frozen, newest.pendingEdit ?? newest.contract);
}

/** Each is a keyword and its new value, but not its place: a shared schema sits in many. */
function differences(before: Contract | undefined, after: Contract): string[] {
  return [...leaves("", before, after)];
}

function* leaves(key: string, before: unknown, after: unknown): Generator<string> {
  if (key === "required" && [before, after].some((side) => Array.isArray(side))) {
    const [old, now] = [listOf(before), listOf(after)];
    for (const name of now) if (!old.includes(name)) yield `required +${canonicalJson(name)}`;
    for (const name of old) if (!now.includes(name)) yield `required -${canonicalJson(name)}`;
  } else if (isRecord(after) || (Array.isArray(after) && after.some(isRecord))) {
    const [old, now] = [childrenOf(before), childrenOf(after)];
    if (before === undefined) yield `${key} added`;
    const shared = (side: object, other: object): string =>
      Object.keys(side)
        .filter((name) => Object.hasOwn(other, name))
        .join();
    if (key === "properties" && shared(old, now) !== shared(now, old))
      yield `order ${shared(now, old)}`;
    for (const name of new Set([...Object.keys(old), ...Object.keys(now)]))
      yield* leaves(name, own(old, name), own(now, name));
  } else if (
    after === undefined
      ? before !== undefined
      : before === undefined || canonicalJson(before) !== canonicalJson(after)
  ) {
    yield `${key} ${after === undefined ? "removed" : canonicalJson(after)}`;
  }
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function childrenOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : Object.fromEntries(listOf(value).entries());
}
