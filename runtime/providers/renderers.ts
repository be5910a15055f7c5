// A renderer is a numbered way to list tools. Each provider's listing describes the newest, and
// says under `earlier` what an older one did otherwise, so the code that renders exists once.
import type { Format } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { PROVIDERS, type ToolList } from "./formats/index.js";
import type { Listing } from "./listing.js";

/** The newest renderer. A released renderer's bytes never change: a fix is a new number. */
export const RENDERER = 2;

/** A provider's listing as `renderer` had it. Throws `bundle_unavailable` for one that this release lacks. */
export function listingOf<F extends Format>(
  format: F,
  renderer: number,
): Listing<ToolList<F>[number]> {
  if (!Number.isInteger(renderer) || renderer < 1 || renderer > RENDERER) {
    throw new ToolpinError(
      "bundle_unavailable",
      `These tools were rendered by renderer ${renderer}, which this release of toolpin lacks. Upgrade toolpin, or start a new run.`,
    );
  }
  let listing: Listing<ToolList<F>[number]> = PROVIDERS[format].listing;
  for (let number = RENDERER - 1; number >= renderer; number--) {
    listing = { ...listing, ...listing.earlier?.[number] };
  }
  return listing;
}
