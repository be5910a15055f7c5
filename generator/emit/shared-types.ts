import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { undescribed } from "../analysis/undescribed.js";
import type { Version } from "../project/model.js";
import { schemaHash } from "../support/hash.js";

/**
 * The versions, each with the next one's schemas where that only rewords them, so that they share
 * their types. A step that declares a change may have changed a meaning, so it keeps both wordings.
 */
export function withNewestWording(versions: Version[]): Version[] {
  const shared: Version[] = [];
  for (const version of versions.toReversed()) {
    const next = shared.at(-1);
    const keepsMeaning = next?.changes.length === 0 && !next.declaredImpact && !next.customAdapter;
    shared.push(
      keepsMeaning
        ? {
            ...version,
            input: newerIfReworded(version.input, next.input),
            output: version.output && newerIfReworded(version.output, next.output),
          }
        : version,
    );
  }
  return shared.toReversed();
}

function newerIfReworded(older: SchemaObject, newer: SchemaObject | undefined): SchemaObject {
  return newer && schemaHash(undescribed(older)) === schemaHash(undescribed(newer)) ? newer : older;
}
