// What each of a tool's names means, under each scheme.
import type { FormerScheme, Scheme } from "../../core/catalog.js";
import { groupBy } from "../../core/lists.js";
import type { Undo } from "../../providers/index.js";
import { isServed } from "../../routing/resolve.js";
import { listedTag, suffixName, untaggedMajors, wireNames } from "./names.js";
import type { Route, ToolRoutes } from "./routes.js";

/** What one name means. */
export type Address = {
  readonly tool: ToolRoutes;
  /** What a call means if it states no version. Among several, its arguments decide. */
  readonly implied: readonly Route[];
  /** Present where `implied` is only an assumption, since other majors are listed under the name too. */
  readonly doubt: Doubt | undefined;
  /** The versions that a call may state; any, if undefined. */
  readonly allowed: readonly Route[] | undefined;
  /** Whether a `schema_version` argument states a version. */
  readonly readsTag: boolean;
  /** Under `stable` alone: the version that answers for each major that a tag may name. */
  readonly majors: ReadonlyMap<number, Route> | undefined;
  /** Under `stable` and `tagged`, whether a call with no tag is refused. */
  readonly needsTag: boolean;
  /** Under `stable`, whether a tag may also name a version, as the `tagged` scheme listed it. */
  readonly formerTags: boolean;
  readonly undo: Undo | undefined;
  /** The run's pin, if the name can mean nothing else. */
  readonly pin: Route | undefined;
};

export type Doubt = {
  /** The newest version of each later major, whose callers may have left the tag out. Oldest first. */
  readonly rivals: readonly Route[];
  /** Whether a step's `untagged: "older"` settles a call. */
  readonly heedsOlder: boolean;
};

export type Named = [name: string, address: Address];

/** Every address has every field, so that the resolver sees one shape of object. */
function address(tool: ToolRoutes, implied: Route[], rest: Partial<Address>): Address {
  return {
    tool,
    implied,
    doubt: undefined,
    allowed: undefined,
    readsTag: false,
    majors: undefined,
    needsTag: false,
    formerTags: false,
    undo: undefined,
    pin: undefined,
    ...rest,
  };
}

export function pinnedAddress(
  scheme: Scheme,
  pin: Route,
  undo: Undo | undefined,
  needsVersion: boolean,
): Address {
  const { owner, version, major } = pin;
  const isStable = scheme === "stable";
  return address(owner, [pin], {
    allowed: [pin],
    readsTag: scheme === "tagged",
    majors: isStable ? new Map([[major, pin]]) : undefined,
    needsTag: (isStable || needsVersion) && listedTag(scheme, owner.entry, version) !== undefined,
    undo,
    pin,
  });
}

/** The tool's own name, and those that the project's former scheme listed. */
export function stableAddresses(tool: ToolRoutes, former: FormerScheme | undefined): Named[] {
  const majors = answeringByMajor([...tool.routes.values()]);
  const untagged = tool.versions.length > 0 ? untaggedMajors(tool.entry) : [];
  const implied = untagged.flatMap((major) => majors.get(major) ?? []);
  const rest = { majors, doubt: doubtAbout(tool, implied), formerTags: former === "tagged" };
  return [
    ...(former ? listedAddresses(tool, former) : []),
    [tool.name, address(tool, implied, rest)],
  ];
}

/** Under the other schemes, a call may use the bare name and any suffix. Later entries win. */
export function everyAddress(tool: ToolRoutes, scheme: Scheme): Named[] {
  return [
    [tool.name, bareAddress(tool, scheme)],
    ...suffixAddresses(tool),
    ...(scheme === "major" ? majorAddresses(tool) : []),
  ];
}

/** Only the names that a list has shown: this scheme's, or one from before the tool was adopted. */
export function listedAddresses(tool: ToolRoutes, scheme: Scheme): Named[] {
  const bare: Named = [tool.name, bareAddress(tool, scheme)];
  if (scheme !== "suffix" && scheme !== "major") return [bare];
  // An imported history was listed under the bare name, and never under suffixes.
  const adopted = Math.max(0, ...(tool.entry.unversioned ?? []));
  const wasListed = (route: Route): boolean => route.version >= adopted || route.wasListed;
  const named = scheme === "major" ? majorAddresses(tool) : suffixAddresses(tool);
  return [
    ...(adopted > 0 ? [bare] : []),
    ...named.filter(([, { allowed }]) => allowed?.some(wasListed) ?? true),
  ];
}

function bareAddress(tool: ToolRoutes, scheme: Scheme): Address {
  const implied = routesOf(tool, tool.entry.unversioned);
  const listsBareName = scheme === "tagged" || scheme === "plain";
  const doubt = listsBareName ? doubtAbout(tool, implied) : undefined;
  return address(tool, implied, { readsTag: true, doubt });
}

function suffixAddresses(tool: ToolRoutes): Named[] {
  return [...tool.routes.values()].map((route) => [
    suffixName(tool.name, route.version),
    address(tool, [route], { allowed: [route] }),
  ]);
}

function majorAddresses(tool: ToolRoutes): Named[] {
  return [...wireNames("major", tool.entry)].map(([name, versions]) => {
    const routes = routesOf(tool, versions);
    // The bare name holds several majors when `unversioned` lists several versions.
    const implied = [...answeringByMajor(routes).values()];
    const rest = name === tool.name ? { readsTag: true } : { allowed: routes };
    return [name, address(tool, implied, rest)];
  });
}

function routesOf(tool: ToolRoutes, versions: readonly number[] = []): Route[] {
  return versions.flatMap((version) => tool.routes.get(version) ?? []);
}

/** A major that is killed or rolled back is still a rival, since callers may hold its list. */
function doubtAbout(tool: ToolRoutes, implied: Route[]): Doubt | undefined {
  const others = [...tool.routes.values()].filter(
    (route) => route.wasReleased && !implied.some(({ major }) => major === route.major),
  );
  if (others.length === 0) return undefined;
  const later = others.filter((route) => implied.every(({ major }) => major < route.major));
  const newest = new Map(later.map((route) => [route.major, route]));
  return { rivals: [...newest.values()], heedsOlder: true };
}

function answeringByMajor(routes: Route[]): Map<number, Route> {
  const majors = [...groupBy(routes, ({ major }) => major).values()];
  return new Map(
    majors.flatMap((each) => answering(each) ?? []).map((route) => [route.major, route]),
  );
}

/**
 * The version that answers for a major: the newest that is served, or else the one whose refusal
 * says the most. After a rollback from v3 to v2 callers hold both lists, and only v3 accepts the
 * calls of both.
 */
function answering(routes: Route[]): Route | undefined {
  return (
    routes.findLast((route) => route.serving !== undefined) ??
    routes.findLast(({ row }) => isServed(row.status) && row.killed === "temporary") ??
    routes.findLast(({ row }) => isServed(row.status)) ??
    routes.at(-1)
  );
}
