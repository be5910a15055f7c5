// A model that is told only a field's right name sends the same value again. If a step converted that
// field, 2 minutes would then be read as 2 seconds.
import { follow, isUnder, isWithin, type Path } from "../../core/path.js";
import { nameOf } from "../../core/text.js";
import { linksBetween, type Link, type LinkedVersion } from "../version.js";

/** The remedy for a field under a wrong name. `right` is a path in `version`. */
export function sendInstead(right: Path, wrong: Path, version?: LinkedVersion): string {
  const caution = version === undefined ? "" : cautionAbout(right, version);
  return `Send ${nameOf(right)} instead of ${nameOf(wrong)}${caution}.`;
}

/** A clause for a remedy that names `field`. It is empty unless the field's meaning depends on the version. */
export function cautionAbout(field: Path, version: LinkedVersion): string {
  return isConvertedEarlier(field, version) || isConvertedLater(field, version)
    ? ", and work out its value anew from the listed schema: the unit or meaning may differ"
    : "";
}

function isConvertedEarlier(field: Path, { arrivals }: LinkedVersion): boolean {
  return arrivals.some((link) => {
    const older = follow(field, link.declared.back);
    return converts(link, older) || isConvertedEarlier(older, link.from);
  });
}

function isConvertedLater(field: Path, version: LinkedVersion): boolean {
  let place = field;
  for (const link of linksBetween(version)) {
    if (converts(link, place)) return true;
    place = follow(place, link.declared.forward);
  }
  return false;
}

function converts({ declared }: Link, older: Path): boolean {
  return declared.converts.some((path) => isUnder(older, path) || isWithin(path, older));
}
