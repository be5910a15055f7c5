// A tool to which both branches added versions: what ours become, and where the edits conflict.
import type { Contract } from "../../../runtime/core/catalog.js";
import type { Change } from "../../../runtime/core/changes.js";
import { isRecord, own, sameJson } from "../../../runtime/core/json.js";
import { parsePath, startsWith } from "../../../runtime/core/path.js";
import { historyOf } from "../../project/declarations.js";
import type { Tool, Version } from "../../project/model.js";
import { differences, mergeJson, type Keys } from "./merge-json.js";

export type Clash = {
  base: Tool | undefined;
  ours: Tool;
  theirs: Tool;
  /** The last version that the branches share, or 0. */
  fork: number;
  /** How far our later versions move. */
  shift: number;
  /** Each side's versions after the fork. */
  mine: Version[];
  other: Version[];
};

/** `undefined` unless each side has a version of its own. */
export function findClash(base: Tool | undefined, ours: Tool, theirs: Tool): Clash | undefined {
  let fork = (base && historyOf(base).at(-1)?.version) ?? 0;
  for (; ; fork += 1) {
    const [b, o, t] = [base, ours, theirs].map((tool) => versionOf(tool, fork + 1));
    const isPruned = [ours, theirs].some(({ tombstones }) =>
      tombstones.some(({ version }) => version === fork + 1),
    );
    // A draft that both inherited belongs to the side that went on with it.
    const isShared = isAlike(o, t) || isAlike(b, o) || (isAlike(b, t) && !t?.published);
    if (!isShared || isPruned) break;
  }
  const after = ({ versions }: Tool): Version[] => versions.filter(({ number }) => number > fork);
  const [mine, other] = [after(ours), after(theirs)];
  const last = other.at(-1);
  if (mine.length === 0 || last === undefined) return undefined;
  // The short form has room for one draft, which then takes both edits.
  const sharesDraft = ours.short && theirs.short && last.published === undefined;
  const shift = last.number - fork - (sharesDraft ? 1 : 0);
  return { base, ours, theirs, fork, shift, mine, other };
}

function isAlike(a: Version | undefined, b: Version | undefined): boolean {
  const meaning = ({ hash, changes, declaredImpact }: Version): unknown => [
    hash,
    changes,
    declaredImpact ?? null,
  ];
  return a !== undefined && b !== undefined && sameJson(meaning(a), meaning(b));
}

export function versionOf(tool: Tool | undefined, number: number): Version | undefined {
  return tool?.versions.find((version) => version.number === number);
}

/** What a version says, without the aliases, which follow from its history. */
export function written(version: Version | undefined): Partial<Contract> {
  const { aliases: _aliases, ...rest } = version?.pendingEdit ?? version?.contract ?? {};
  return rest;
}

function forkContract({ base, ours, fork }: Clash): Partial<Contract> | undefined {
  // Both sides may have gone on from a draft, and then that is what each of them edited.
  const start = base?.versions.findLast(({ number }) => number >= fork) ?? versionOf(ours, fork);
  return start && written({ ...start, pendingEdit: undefined });
}

/** One of our contracts with their edits too. Where the two conflict, `decided` has the value. */
export function mergedContract(clash: Clash, version: Version, decided?: object): Contract {
  const settle = (at: Keys, ours: unknown): unknown =>
    decided === undefined ? ours : at.reduce<unknown>(childOf, decided);
  const theirs = written(clash.other.at(-1));
  const merged = mergeJson(forkContract(clash), written(version), theirs, settle);
  // Each of its keys comes from one of three contracts, or is their merge.
  return merged as Contract;
}

function childOf(value: unknown, key: string): unknown {
  return Array.isArray(value) ? value[Number(key)] : isRecord(value) ? own(value, key) : undefined;
}

/** The fields and keywords that both sides changed, in words. */
export function findConflicts(clash: Clash): string[] {
  const base = forkContract(clash);
  if (base === undefined) return ["the whole tool, which both branches added"];
  const places: Keys[] = [];
  const theirs = written(clash.other.at(-1));
  for (const version of clash.mine)
    mergeJson(base, written(version), theirs, (at) => places.push(at));

  // A declaration can change what a field means while its schema stays as it was.
  const [mine, other] = [clash.mine, clash.other].map((versions) => ({
    declared: versions.flatMap(({ changes }) => changes.flatMap(declaredFields)),
    edited: versions.flatMap((version) => differences(base, written(version)).map(fieldOf)),
  }));
  const touched = (a = mine, b = other): Keys[] =>
    (a?.declared ?? []).filter((field) =>
      [...(b?.declared ?? []), ...(b?.edited ?? [])].some((one) => startsWith(one, field)),
    );
  const fields = [...touched(mine, other), ...touched(other, mine)].map((one) => one.join("."));
  return [...new Set([...places.map(describePlace), ...fields])];
}

export function describePlace(at: Keys): string {
  return at.filter((key, index) => key !== "properties" || at[index - 1] === key).join(".");
}

function declaredFields(change: Change): Keys[] {
  const paths = change.kind === "renamed" ? [change.from, change.to] : [change.path];
  return paths.map((path) => [
    change.side,
    ...(parsePath(path) ?? []).filter((key) => typeof key === "string"),
  ]);
}

/** `input`, then the names of the fields on the way to a keyword. */
function fieldOf([side = "", ...rest]: Keys): Keys {
  const names: Keys = [];
  for (let index = 0; index < rest.length - 1; index += 1)
    if (rest[index] === "properties") names.push(rest[(index += 1)] ?? "");
  return [side, ...names];
}
