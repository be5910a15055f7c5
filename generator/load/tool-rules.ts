// What must hold within one tool.
import type { Config, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import { publishedPath } from "../project/published-file.js";
import type { Problem } from "../support/problem.js";
import { at, lineOf, list, nodesOf } from "../support/syntax.js";
import type { ToolSource } from "./tool.js";

export function findNumberingProblems(config: Config, source: ToolSource): Problem[] {
  const { folder, definition, published, tombstones } = source;
  const file = definitionPath(config, source, "tool.ts");
  const declared = "versions" in definition ? definition.versions : {};
  const numbers = [
    ...new Set([...published.map(({ version }) => version), ...Object.keys(declared).map(Number)]),
  ].toSorted((a, b) => a - b);
  const lastPruned = tombstones.at(-1)?.version;
  const problems: Problem[] = [];

  for (const [index, number] of numbers.entries()) {
    const at = ["versions", number];
    const previous = numbers[index - 1] ?? lastPruned;
    if (lastPruned !== undefined && number <= lastPruned) {
      const message = `Versions up to v${lastPruned} were pruned, and their numbers are reserved.`;
      problems.push({
        code: "version-reserved",
        file,
        at,
        message,
        remedy: `Remove v${number}, or give it a new number.`,
      });
    } else if (previous !== undefined && number !== previous + 1) {
      const remedy = declared[number]
        ? `Add v${previous + 1}, or renumber v${number} to ${previous + 1}.`
        : `Restore ${publishedPath(config, folder, previous + 1)} from version control.`;
      problems.push({
        code: "version-gap",
        file,
        at,
        message: `There is a gap: v${number} follows v${previous}.`,
        remedy,
      });
    } else if (previous === undefined && (declared[number]?.changes?.length ?? 0) > 0) {
      const message = `v${number} is the first version, so its changes match nothing.`;
      const remedy = "Move them to the version that makes the change.";
      problems.push({ code: "change-unmatched", file, at: [...at, "changes"], message, remedy });
    }
  }

  for (const { tool, version } of [...published, ...tombstones]) {
    const frozen = publishedPath(config, folder, version);
    if (tool !== definition.name) {
      const message = `${frozen} was published as ${JSON.stringify(tool)}, and running callers use that name.`;
      const remedy =
        "Restore the name. To rename a tool, add the new one and point replacedBy at it.";
      return [...problems, { code: "published-renamed", file, at: ["name"], message, remedy }];
    }
  }
  return [...problems, ...findLeftOutProblems(file, source)];
}

/** The source must declare the newest version, and each step that a file of format 1 does not record. */
function findLeftOutProblems(file: string, { definition, published }: ToolSource): Problem[] {
  const { name } = definition;
  const isShort = !("versions" in definition);
  const leftOut = published.filter(({ version }) => isShort || !(version in definition.versions));
  const newest = published.at(-1)?.version ?? 0;
  if (!isShort && Object.keys(definition.versions).every((key) => Number(key) < newest)) {
    const message = `${name}@${newest} is published, but tool.ts no longer declares it.`;
    const remedy =
      "Restore it. Only older versions may be left out; toolpin prune deletes them. To end the whole tool, give it removed or replacedBy, and prune it later.";
    return newest > 0
      ? [{ code: "published-removed", file, at: ["versions"], message, remedy }]
      : [];
  }
  const unrecorded = leftOut.filter((one) => one.naming === undefined && one !== published[0]);
  if (unrecorded.length === 0) return [];
  return [
    {
      code: "published-step-unrecorded",
      file,
      at: [isShort ? "name" : "versions"],
      message: `tool.ts leaves out ${unrecorded.map(({ version }) => `${name}@${version}`).join(", ")}, but a published file of format 1 does not record what its step means.`,
      remedy: `Restore the tool.ts that declares every version, and run toolpin publish ${name} once to record them. Then they can be left out.`,
    },
  ];
}

export function findUnversionedProblems({
  file,
  unversioned,
  versions,
  tombstones,
}: Tool): Problem[] {
  const known = [
    ...tombstones.map(({ version }) => version),
    ...versions.map(({ number }) => number),
  ];
  return unversioned
    .filter((number) => !known.includes(number))
    .map((number): Problem => ({
      code: "unversioned-missing",
      file,
      at: ["unversioned"],
      message: `unversioned names v${number}, which does not exist.`,
      remedy: `Use one of: ${known.join(", ")}.`,
    }));
}

const NUMBERED_KEY = /(?<=[{,/\n]\s*["']?)\d+(?=["']?\s*:)/g;

/** Finds `{ 2: ..., 2: ... }`. JavaScript keeps the last, and esbuild does not warn for numbers. */
export async function findDuplicateVersions(file: string, text: string): Promise<Problem[]> {
  const keys = text.match(NUMBERED_KEY) ?? [];
  if (new Set(keys).size === keys.length) return [];
  const objects = (await nodesOf(text)).filter(({ type }) => type === "ObjectExpression");
  return objects.flatMap(({ properties }) => {
    const numbers = list(properties).map((field) => Number(at(field, "key", "value")));
    return numbers.flatMap((number, index): Problem[] => {
      // indexOf never finds NaN, which stands for any other key.
      const first = numbers.indexOf(number);
      if (first === -1 || first === index) return [];
      const [earlier, line] = [first, index].map((one) => lineOf(list(properties)[one]));
      const message = `${number} is also declared on line ${earlier}, and only the last would count.`;
      return [
        { code: "duplicate-version", file, line, message, remedy: "Renumber or remove one." },
      ];
    });
  });
}
