// A manifest keeps each fact about its pins in a table of its own. This reads and writes them by pin.
import type { Scheme, Tag } from "../../core/catalog.js";
import { compareText, own } from "../../core/json.js";
import { listedTag, suffixName } from "../resolve/names.js";
import type { Route } from "../resolve/routes.js";
import type { Manifest } from "./checkpoint.js";
import type { Pinned } from "./start-pins.js";

/** All that a checkpoint says of one pin. The deploy that reads it may have no such version. */
export type StoredPin = {
  tool: string;
  version: number;
  hash: string;
  /** As the model was shown it. */
  name: string;
  /** Under `stable` alone. */
  tag: Tag | undefined;
  /** The hashes of the earlier versions that differ in wording alone, by number. */
  rewordedFrom: Record<string, string> | undefined;
  needsVersion: boolean;
  isWithdrawn: boolean;
};

type PinTables = Omit<Manifest, "format" | "renderer" | "tool_format" | "scheme" | "strict">;

export function readPins(manifest: Manifest): StoredPin[] {
  const { scheme, pins, hashes, names, tags, reworded_from } = manifest;
  const withdrawn = new Set(manifest.withdrawn);
  const versionRequired = new Set(manifest.version_required);
  return Object.entries(pins)
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([tool, version]) => ({
      tool,
      version,
      hash: own(hashes, tool) ?? "",
      name: own(names, tool) ?? (scheme === "suffix" ? suffixName(tool, version) : tool),
      tag: own(tags, tool),
      rewordedFrom: own(reworded_from, tool),
      needsVersion: versionRequired.has(tool),
      isWithdrawn: withdrawn.has(tool),
    }));
}

/** A table that format 2 added is left out when it is empty. */
export function writePins(scheme: Scheme, pins: readonly StoredPin[]): PinTables {
  const sorted = pins.toSorted((a, b) => compareText(a.tool, b.tool));
  const table = <T>(valueOf: (pin: StoredPin) => T | undefined): Record<string, T> =>
    Object.fromEntries(
      sorted.flatMap((pin) => {
        const value = valueOf(pin);
        return value === undefined ? [] : [[pin.tool, value]];
      }),
    );
  const withdrawn = sorted.filter((pin) => pin.isWithdrawn).map((pin) => pin.tool);
  const version_required = sorted.filter((pin) => pin.needsVersion).map((pin) => pin.tool);
  const reworded_from = table((pin) => pin.rewordedFrom);
  return {
    pins: table((pin) => pin.version),
    hashes: table((pin) => pin.hash),
    ...(scheme === "major" && { names: table((pin) => pin.name) }),
    ...(scheme === "stable" && { tags: table((pin) => pin.tag) }),
    ...(withdrawn.length > 0 && { withdrawn }),
    ...(version_required.length > 0 && { version_required }),
    ...(Object.keys(reworded_from).length > 0 && { reworded_from }),
  };
}

export function storedPinOf(route: Pinned, scheme: Scheme, name: string): StoredPin {
  const earlier = rewordedFrom(route).map((each) => [each.version, hashOf(each)]);
  return {
    ...route.id,
    hash: route.linked.compiled.hash,
    name,
    tag: storedTagOf(scheme, route),
    rewordedFrom: earlier.length === 0 ? undefined : Object.fromEntries(earlier),
    needsVersion: false,
    isWithdrawn: false,
  };
}

export function storedTagOf(scheme: Scheme, { owner, version }: Route): Tag | undefined {
  return scheme === "stable" ? listedTag(scheme, owner.entry, version) : undefined;
}

/** The hash of the contract that the version has, or had until it was pruned. */
export function hashOf({ linked, owner, version }: Route): string | undefined {
  const pruned = owner.entry.tombstones;
  return linked?.compiled.hash ?? pruned?.find((each) => each.version === version)?.hash;
}

/** The earlier versions that differ from `route` in wording alone, newest first. */
export function rewordedFrom({ owner, version }: Route): Route[] {
  const { versions } = owner.entry;
  const first = versions.findLast((each) => each.version <= version && !each.reworded);
  return versions
    .filter(
      (each) => first !== undefined && each.version >= first.version && each.version < version,
    )
    .flatMap((each) => owner.routes.get(each.version) ?? [])
    .toReversed();
}
