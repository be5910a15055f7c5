// An optional peer installs in any version, so each integration checks its own when it is used.
import { ToolpinError } from "../../core/toolpin-error.js";

type Package = { name: string; version: string };

export function majorOf(version: string): number {
  return Number.parseInt(version, 10);
}

/** `oldest` holds the first release that works in each major, in order. Later majors pass. */
export function requirePeer(entry: string, { name, version }: Package, oldest: string[]): void {
  const needed = oldest.find((release) => majorOf(release) >= majorOf(version));
  if (needed === undefined || version.localeCompare(needed, "en", { numeric: true }) >= 0) return;
  throw new ToolpinError(
    "invalid_options",
    `${entry} needs ${name} ${needed} or later, and ${version} is installed. Run npm install ${name}@${majorOf(needed)}.`,
  );
}
