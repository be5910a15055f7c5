// Which of the listed definitions are new to the project, and what that leaves the user to decide.
import type { Contract, Scheme } from "../../../runtime/core/catalog.js";
import { compareText, sameJson, type Json } from "../../../runtime/core/json.js";
import { groupBy } from "../../../runtime/core/lists.js";
import { metadataOf } from "../../../runtime/core/metadata.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import { historyOf } from "../../project/declarations.js";
import type { Tool } from "../../project/model.js";
import { contractHash } from "../../support/hash.js";
import type { Problem } from "../../support/problem.js";
import type { Listing } from "./listing.js";
import type { ListedTool, ToolList } from "./tool-list.js";

type Sighting = ListedTool & { source: string; hash: string };

export type ToolHistory = {
  name: string;
  existing?: Tool;
  /** The tool as the last list that has it shows it. */
  latest: Sighting;
  added: (Sighting & { number: number })[];
  /** The newest version's number once `added` is in. */
  newest: number;
  /** The metadata that the tool is to have. */
  listing: Listing;
  /** Why the versions that are listed after `added` are not imported. */
  heldBack?: string;
};

/** One entry for each listed tool, sorted by name. `lists` are oldest first. */
export function planHistories(lists: ToolList[], tools: Tool[]): ToolHistory[] {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const listings = lists.flatMap(({ source, tools: listed }) =>
    listed.map((tool): Sighting => ({ ...tool, source, hash: contractHash(tool.contract) })),
  );
  // Lists that begin with versions that the project has are the same history, imported again.
  const retold =
    lists.length > 1 &&
    lists[0]?.tools.length !== 0 &&
    lists[0]?.tools.every(({ name, contract }) =>
      pastOf(byName.get(name)).some(({ hash }) => hash === contractHash(contract)),
    );

  const histories = [...groupBy(listings, ({ name }) => name)].flatMap(
    ([name, all]): ToolHistory[] => {
      const existing = byName.get(name);
      const past = pastOf(existing);
      const steps = withoutRepeats(all);
      const known = withoutRepeats(past).map(({ hash }) => hash);
      const listed = steps.map(({ hash }) => hash);
      const skipped = overlap(known, listed) || (retold ? matchedInOrder(known, listed) : 0);
      const fresh = steps.slice(skipped);
      if (fresh[0]?.hash === known.at(-1)) fresh.shift();
      const last = past.at(-1)?.number ?? 0;
      const added = fresh.map((listing, index) => ({ ...listing, number: last + 1 + index }));
      const latest = all.at(-1);
      if (latest === undefined) return [];
      // An old list that is imported again has nothing to say of the tool as it is now.
      const isCurrent = latest.hash === (added.at(-1) ?? past.at(-1))?.hash;
      const listing = isCurrent ? listingAfter(existing, latest) : (existing ?? {});
      return [{ name, existing, latest, added, newest: last + added.length, listing }];
    },
  );
  return histories.toSorted((a, b) => compareText(a.name, b.name));
}

/** A hint that a server has withdrawn must go. Other providers' lists have no place for one. */
function listingAfter(existing: Tool | undefined, latest: ListedTool): Listing {
  if (latest.isMcp && isBeingImported(existing)) return metadataOf(latest);
  const kept = metadataOf(existing ?? {});
  const withdrawn = latest.isMcp
    ? { annotations: undefined, execution: undefined, icons: undefined }
    : {};
  return { ...kept, ...withdrawn, ...metadataOf(latest) };
}

/** The history with only the new versions up to `number`. */
export function heldBackAfter(history: ToolHistory, number: number, reason: string): ToolHistory {
  const added = history.added.filter((version) => version.number <= number);
  return { ...history, added, newest: number, heldBack: reason };
}

/**
 * Whether the tool is as an import left it, with `unversioned` at its newest version, and has never
 * been through `publish`. The older versions that a short import publishes record no `unversioned`.
 */
function isBeingImported(tool: Tool | undefined): boolean {
  return (
    tool !== undefined &&
    sameJson(tool.unversioned, [tool.versions.at(-1)?.number ?? 0]) &&
    historyOf(tool).every(({ naming }) => naming !== undefined && naming.unversioned === undefined)
  );
}

/** After pruning, callers of the bare name mean a version that is gone, not a new one. */
export function unversionedOf({ existing, added, newest }: ToolHistory): number[] | undefined {
  if (added[0]?.number === 1 || isBeingImported(existing)) return [newest];
  return existing?.versions.length && existing.unversioned.length > 0
    ? existing.unversioned
    : undefined;
}

export function sameSchemas(a: Contract, b: Contract): boolean {
  const hash = ({ input, output }: Contract): string =>
    contractHash({ input, ...(output && { output }) });
  return hash(a) === hash(b);
}

/** Every version that the tool has had, pruned ones included. No list says what is an alias. */
export function pastOf(tool: Tool | undefined): { number: number; hash: string }[] {
  const pruned = tool?.tombstones.map(({ version, hash }) => ({ number: version, hash })) ?? [];
  const served = (tool?.versions ?? []).map(
    ({ number, hash, contract: { aliases, ...listed } }) => ({
      number,
      hash: aliases === undefined ? hash : contractHash(listed),
    }),
  );
  return [...pruned, ...served];
}

function withoutRepeats<T extends { hash: string }>(steps: T[]): T[] {
  return steps.filter(({ hash }, index) => hash !== steps[index - 1]?.hash);
}

/** The length of the longest start of `listed` with which `known` ends. */
function overlap(known: string[], listed: string[]): number {
  for (let length = Math.min(known.length, listed.length); length > 0; length -= 1) {
    if (known.slice(-length).every((hash, index) => hash === listed[index])) return length;
  }
  return 0;
}

/** The length of the longest start of `listed` that `known` holds in order, with others between. */
function matchedInOrder(known: string[], listed: string[]): number {
  return known.reduce((matched, hash) => (hash === listed[matched] ? matched + 1 : matched), 0);
}

/** Tools named `x_v2` beside a version 2 of `x`, where the import brings either of the two. */
export function findCollisions(histories: ToolHistory[], tools: Tool[]): Problem[] {
  const newest = new Map(tools.map((tool) => [tool.name, pastOf(tool).at(-1)?.number ?? 0]));
  for (const history of histories) newest.set(history.name, history.newest);
  const byName = new Map(histories.map((history) => [history.name, history]));

  return [...newest.keys()].flatMap((name): Problem[] => {
    const [, stem = "", digits] = /^(.+)_v([1-9]\d*)$/s.exec(name) ?? [];
    const version = Number(digits);
    if (digits === undefined || version > (newest.get(stem) ?? 0)) return [];
    const suffixed = byName.get(name);
    const culprit: Sighting | undefined =
      suffixed !== undefined && suffixed.existing === undefined
        ? suffixed.latest
        : byName.get(stem)?.added.find(({ number }) => number === version);
    if (culprit === undefined) return [];
    const [tool, other] = [JSON.stringify(name), JSON.stringify(stem)];
    return [
      {
        code: "name-collision",
        file: culprit.source,
        at: [...culprit.at, "name"],
        message: `The tool ${tool} has the name that version ${version} of ${other} is served under.`,
        remedy: `Rename one of them. If ${tool} is only a version of ${other}, list it under that name in a file of its own.`,
      },
    ];
  });
}

export function notesOn(histories: ToolHistory[], scheme: Scheme): string[] {
  const notes = [...histories.flatMap(notesOnTool), ...histories.flatMap(notesOnRounding)];
  const outgrown = histories.some(
    ({ existing, added }) =>
      added.length > 0 && (existing?.unversioned.length ?? 0) > 0 && !isBeingImported(existing),
  );
  const advice =
    scheme === "stable"
      ? 'A call with no tag is still in the major of "unversioned", so a new version that breaks it is listed with a tag. If callers already send such a version without one, change "unversioned"; that is possible until the tool is first published.'
      : 'A bare name still means the version in "unversioned". If callers now send a new version under that name, change it.';
  return outgrown ? [...notes, advice] : notes;
}

/** The MCP client parses a server's list, so there a large value may have been rounded already. */
function notesOnRounding({ name, added }: ToolHistory): string[] {
  const rounded = new Set<Json | undefined>();
  for (const { contract } of added) {
    visitSchemas(contract.input, (node) => {
      for (const value of [node.default, ...(listedBy(node) ?? [])]) {
        if (Number.isInteger(value) && !Number.isSafeInteger(value)) rounded.add(value);
      }
    });
  }
  return [...rounded].map(
    (value) =>
      `${JSON.stringify(name)} has a default or an enum value that is too large for JavaScript to hold exactly. It is now ${JSON.stringify(value)}: check it before you publish.`,
  );
}

function notesOnTool({ name, existing, latest, added, heldBack }: ToolHistory): string[] {
  if (existing === undefined || heldBack !== undefined) return [];
  const tool = JSON.stringify(name);
  const past = pastOf(existing);
  const same = past.findLast(({ hash }) => hash === latest.hash);
  if (same === undefined || same === past.at(-1)) return [];
  const advice =
    added.length > 0
      ? `${tool} goes back to what it was in v${same.number}.`
      : `${tool} is listed as its old v${same.number}. To go back to that, import ${latest.source} alone.`;
  return [advice];
}
