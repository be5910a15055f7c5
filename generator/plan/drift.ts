import { readFileSync } from "node:fs";
import { posix } from "node:path";
import type { Config } from "../project/model.js";
import { MARKER } from "../support/code.js";
import { filesUnder, isFile, listFolder, readText, withLf } from "../support/files.js";
import type { Plan } from "./plan.js";

/** How generated/ on disk differs from a plan. */
type Drift = {
  stale: string[];
  missing: string[];
  /** Written by an earlier gen, and no longer planned. Anyone else's files are never listed. */
  leftover: string[];
};

const TEXT_OUTPUT =
  /^[^/]+\/(?:(?:index|types|validators|adapters|(?:v\d+|fixtures)\.test)\.ts|CHANGELOG\.md)$/;
const JSON_OUTPUT = /^json\/(?:stable|suffix|tagged)\/[^/]+\.v\d+\.json$/;
const STABLE_JSON_OUTPUT = /^json\/stable\/[^/]+\.json$/;
const OPENS_WITH_MARKER = new RegExp(`^[^]{0,5}${MARKER}`);
const STABLE_JSON_LAYOUT = /^\{\r?\n {2}"\d+": \{[^]*"name":/;
const JSON_LAYOUT = /^\{\r?\n {2}(?="\w+": )[^]*"name": /;

export function findDrift(config: Config, plan: Pick<Plan, "generated">): Drift {
  const drift: Drift = { stale: [], missing: [], leftover: [] };
  const onDisk = filesUnder(config.root, config.generated);
  const listed = new Set(onDisk);
  for (const [file, planned] of plan.generated) {
    // Nearly all of thousands are unchanged, and this is the quickest way to see it.
    if (listed.has(file) && readFileSync(`${config.root}/${file}`, "utf8") === planned) continue;
    const text = readText(config.root, file);
    if (text === undefined) drift.missing.push(file);
    else if (text !== planned && withLf(text) !== planned) drift.stale.push(file);
  }
  drift.leftover = onDisk.filter((file) => !plan.generated.has(file) && wasGenerated(config, file));
  return drift;
}

/**
 * Those of `files` that are someone else's. A folder that gen has written to is gen's, so that a
 * file which a merge or an editor damaged is simply written again.
 */
export function foreignAmong(config: Config, files: string[]): string[] {
  const isOurs = (folder: string): boolean =>
    listFolder(config.root, folder).some(
      (name) =>
        /\.(?:ts|md)$/.test(name) &&
        isFile(config.root, `${folder}/${name}`) &&
        readText(config.root, `${folder}/${name}`)?.includes(MARKER),
    );
  return files.filter((file) => !file.endsWith(".json") && !isOurs(posix.dirname(file)));
}

/** Both the path and the content must be gen's. JSON has no marker, so its layout is matched. */
function wasGenerated(config: Config, file: string): boolean {
  const inside = file.slice(config.generated.length + 1);
  const text = (): string => readText(config.root, file) ?? "";
  if (TEXT_OUTPUT.test(inside)) return OPENS_WITH_MARKER.test(text());
  if (STABLE_JSON_OUTPUT.test(inside) && STABLE_JSON_LAYOUT.test(text())) return true;
  return JSON_OUTPUT.test(inside) && JSON_LAYOUT.test(text());
}
