// What an import leaves for the user to decide.
import { sameJson, type Json } from "../../../runtime/core/json.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import { pastOf, type ToolHistory } from "./history.js";

export function notesOn(histories: ToolHistory[]): string[] {
  const notes = [...histories.flatMap(notesOnTool), ...histories.flatMap(notesOnRounding)];
  const outgrown = histories.some(
    ({ existing, added }) => added.length > 0 && (existing?.unversioned.length ?? 0) > 0,
  );
  const advice =
    'A bare name still means the version in "unversioned". If callers now send a new version under that name, change it.';
  return outgrown ? [...notes, advice] : notes;
}

/** The MCP client parses a server's list, so there a large value may have been rounded already. */
function notesOnRounding({ name, added }: ToolHistory): string[] {
  const rounded = new Set<Json | undefined>();
  for (const { contract } of added) {
    visitSchemas(contract.input, (node) => {
      for (const value of [node.default, ...(listedBy(node) ?? [])]) {
        if (Number.isInteger(value) && !Number.isSafeInteger(value)) rounded.add(value);
      }
    });
  }
  return [...rounded].map(
    (value) =>
      `${JSON.stringify(name)} has a default or an enum value that is too large for JavaScript to hold exactly. It is now ${JSON.stringify(value)}: check it before you publish.`,
  );
}

function notesOnTool({ name, existing, latest, added }: ToolHistory): string[] {
  if (existing === undefined) return [];
  const tool = JSON.stringify(name);
  const past = pastOf(existing);
  const notes = (["title", "annotations", "_meta"] as const)
    .filter((key) => latest[key] !== undefined && !sameJson(latest[key], existing[key]))
    .map(
      (key) => `${tool} is listed with another "${key}" than in ${existing.file}, which is kept.`,
    );
  const same = past.findLast(({ hash }) => hash === latest.hash);
  if (same === undefined || same === past.at(-1)) return notes;
  const advice =
    added.length > 0
      ? `${tool} goes back to what it was in v${same.number}.`
      : `${tool} is listed as its old v${same.number}. To go back to that, import ${latest.source} alone.`;
  return [...notes, advice];
}
