// Both frameworks export their package.json, which a bundler takes in like any other import. Its
// version tells what no test for a feature can: whether a release has a given fix.
import { requirePeer } from "../peers.js";

type Package = { name: string; version: string };

export function majorOf(version: string): number {
  return Number.parseInt(version, 10);
}

/** `firsts` holds the first release that works in each major, in order. Later majors pass. */
export function requireRelease(user: string, { name, version }: Package, firsts: string[]): void {
  const oldest = firsts.find((release) => majorOf(release) >= majorOf(version));
  if (oldest === undefined) return;
  const isRecent = version.localeCompare(oldest, "en", { numeric: true }) >= 0;
  requirePeer(isRecent, { user, peer: name, oldest });
}
