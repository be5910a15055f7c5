import type { Contract } from "../../runtime/core/catalog.js";
import { compareText, isRecord, own, sameJson } from "../../runtime/core/json.js";
import type { Version } from "../project/model.js";
import type { Problem } from "../support/problem.js";

type Edit = { at: (string | number)[]; before: unknown; after: unknown };

const MAX_EDITS = 8;
const MAX_SHOWN = 160;

/** Shows how tool.ts now differs from what was published. */
export function editedProblem(version: Version, edited: Contract, file: string): Problem {
  const edits = findEdits(version.contract, edited, []);
  const lines = edits.slice(0, MAX_EDITS).flatMap(describe);
  if (edits.length > MAX_EDITS) lines.push(`and ${edits.length - MAX_EDITS} more`);
  return {
    code: "published-edited",
    file,
    at: ["versions", version.number, ...(edits[0]?.at ?? [])],
    message: [
      `${version.tool}@${version.number} is published, but what the model sees has changed:`,
      ...lines,
    ].join("\n"),
    remedy: `Run toolpin bump ${version.tool} to move the edit into a new version, or undo it.`,
  };
}

function findEdits(before: unknown, after: unknown, at: Edit["at"]): Edit[] {
  const isField =
    at[0] === "examples" || (at.at(-2) === "properties" && at.at(-3) !== "properties");
  const keyword = isField ? undefined : at.at(-1);
  if (keyword === "required") {
    return sameJson(sortedNames(before), sortedNames(after)) ? [] : [{ at, before, after }];
  }
  if (
    Array.isArray(before) &&
    Array.isArray(after) &&
    before.length === after.length &&
    before.some(isRecord)
  ) {
    return before.flatMap((item, index) => findEdits(item, after[index], [...at, index]));
  }
  if (!isRecord(before) || !isRecord(after))
    return sameJson(before, after) ? [] : [{ at, before, after }];

  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  const edits = [...keys].flatMap((key) =>
    findEdits(own(before, key), own(after, key), [...at, key]),
  );
  const order = [before, after].map((side) =>
    Object.keys(side).filter((key) => Object.hasOwn(before, key) && Object.hasOwn(after, key)),
  );
  const reordered = keyword === "properties" && !sameJson(order[0], order[1]);
  return reordered ? [...edits, { at, before: order[0], after: order[1] }] : edits;
}

function sortedNames(names: unknown): string[] {
  return Array.isArray(names) ? names.map(String).toSorted(compareText) : [];
}

/** Long text is shown from just before the first character that differs. */
function describe({ at, before, after }: Edit): string[] {
  const [old = "", now = ""] = [before, after].map((value) => JSON.stringify(value));
  let shared = 0;
  while (shared < old.length && old[shared] === now[shared]) shared += 1;
  const start = shared > MAX_SHOWN / 2 ? shared - 30 : 0;
  const line = (sign: string, text: string): string[] => {
    const cut = `${start > 0 ? "..." : ""}${text.slice(start, start + MAX_SHOWN)}`;
    return text === "" ? [] : [`    ${sign} ${cut}${text.length > start + MAX_SHOWN ? "..." : ""}`];
  };
  return [`  ${at.join(".")}`, ...line("-", old), ...line("+", now)];
}
