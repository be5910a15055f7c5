// What a client may choose in the query.
import { FORMATS, SCHEMES, type Catalog, type Format, type Scheme } from "../../core/catalog.js";
import { listOf, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { choice } from "../../toolbox/options.js";
import { wireName } from "../../toolbox/resolve/names.js";
import type { Route } from "../../toolbox/resolve/routes.js";
import { isBundleId } from "../../toolbox/runs/checkpoint.js";

export type Query = {
  agent?: string;
  bundle?: string;
  format?: Format;
  scheme?: Scheme;
  strict?: boolean;
};

export function queryOf(request: Request, schemes: readonly Scheme[]): Query {
  const query = new URL(request.url).searchParams;
  const pick = <T extends string>(name: string, allowed: readonly T[]): T | undefined => {
    const given = query.get(name);
    return given === null ? undefined : choice(name, given, allowed);
  };
  const strict = pick("strict", ["true", "false"]);
  return {
    agent: query.get("agent") ?? undefined,
    bundle: bundleIn(query),
    format: pick("format", FORMATS),
    scheme: pick("scheme", schemes),
    strict: strict === undefined ? undefined : strict === "true",
  };
}

/** Other parameters may be the host's, but a call that lost its bundle could be read in another version. */
function bundleIn(query: URLSearchParams): string | undefined {
  const bundle = query.get("bundle") ?? undefined;
  const misspelt = ["bundle_id", "bundleId"].find((name) => query.has(name));
  if (bundle === undefined && misspelt !== undefined) {
    throw new ToolpinError("invalid_options", `The parameter is "bundle", not "${misspelt}".`);
  }
  if (bundle === undefined || isBundleId(bundle)) return bundle;
  const message = `bundle cannot be ${quote(bundle)}. Use the bundle_id that came with the list.`;
  throw new ToolpinError("invalid_checkpoint", message);
}

/**
 * The schemes that a client may ask for, of a server whose own is `scheme`. Another scheme would give
 * a stable project's tools names that no rule knows, and gen checks `stable` only in a stable project.
 */
export function offeredSchemes(catalog: Catalog, scheme: Scheme): Scheme[] {
  const isStable = scheme === "stable" || catalog.scheme === "stable";
  return SCHEMES.filter((each) =>
    isStable ? each === scheme || each === catalog.formerScheme : each !== "stable",
  );
}

/**
 * Whether a server takes the bare names of a `listed` scheme for `unversioned` ones. A call need not
 * repeat its list's query, and a model may leave out a tag.
 */
export function assumesUnversioned(server: Scheme, listed: Scheme): boolean {
  if (listed === "plain") return server !== "plain";
  return listed === "tagged" && (server === "suffix" || server === "major");
}

/** Refuses a list whose calls would be read in another major: 500 cents as 500 dollars. */
export function requireUnversionedMajors(scheme: Scheme, listed: readonly Route[]): void {
  const misread = listed.flatMap(({ owner: { entry }, version }) =>
    entry.unversioned?.length && wireName("major", entry, version) !== entry.name
      ? [entry.name]
      : [],
  );
  if (misread.length === 0) return;
  const message = `This server offers no ${scheme} list: a call to ${listOf(misread, quote, "or")} could be read in its unversioned version, and not in the one listed. Leave out ?scheme=${scheme}, or give createHandler the option scheme: "${scheme}".`;
  throw new ToolpinError("invalid_options", message);
}
