import type { Scheme } from "../../core/catalog.js";
import type { Route } from "../../toolbox/resolve/routes.js";

/** Writes the `Deprecation` (RFC 9745), `Sunset` (RFC 8594) and `Link` headers for versions. */
export class DeprecationHeaders {
  /** `Deprecation` must be a date, and routing holds none, so it is when this was first reported. */
  readonly #firstReported = new Map<Route, number>();

  constructor(private readonly scheme: Scheme) {}

  /** Of several versions, the earliest dates count. */
  of(routes: readonly Route[]): Record<string, string> {
    const deprecated = earliest(routes.map((route) => this.#deprecatedAt(route)));
    const sunset = earliest(routes.map(({ row }) => Date.parse(row.sunset_at ?? "") || Infinity));
    const headers: Record<string, string> = {};
    // The sunset must not come before the deprecation.
    if (deprecated < Infinity) {
      headers.deprecation = `@${Math.floor(Math.min(deprecated, sunset) / 1000)}`;
    }
    if (sunset < Infinity) headers.sunset = new Date(sunset).toUTCString();
    const links = new Set(routes.flatMap((route) => linkOf(route, this.#isDeprecated(route))));
    // A list can hold hundreds of tools, and proxies refuse large headers.
    if (links.size > 0) headers.link = [...links].slice(0, 10).join(", ");
    return headers;
  }

  #deprecatedAt(route: Route): number {
    if (this.#isDeprecated(route)) {
      const reported = this.#firstReported.get(route) ?? Date.now();
      this.#firstReported.set(route, reported);
      return reported;
    }
    this.#firstReported.delete(route);
    return Infinity;
  }

  /** Whether its callers get the `deprecated` warning, or did until it ended. */
  #isDeprecated({ row, linked, flag, stableFlag }: Route): boolean {
    const warning = this.scheme === "stable" ? stableFlag : flag;
    return linked === undefined || (row.status !== "shadow" && warning !== undefined);
  }
}

function earliest(moments: number[]): number {
  return moments.reduce((first, moment) => Math.min(first, moment), Infinity);
}

function linkOf({ row: { migration_url, sunset_at } }: Route, isDeprecated: boolean): string[] {
  const relation = isDeprecated ? "deprecation" : sunset_at && "sunset";
  return migration_url && relation ? [`<${asUri(migration_url)}>; rel="${relation}"`] : [];
}

/** Percent-encodes what no URI holds, such as `>` or a line break, and leaves escapes as they are. */
function asUri(text: string): string {
  return text.replace(/[^\w!#$%&'()*+,./:;=?@[\]~-]+/g, (part) =>
    Array.from(new TextEncoder().encode(part), percentEncoded).join(""),
  );
}

function percentEncoded(byte: number): string {
  return `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
}
