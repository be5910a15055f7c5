import type { ShortToolDefinition, ToolDefinition } from "../../runtime/core/define.js";
import { metadataOf } from "../../runtime/core/metadata.js";
import { recordedNaming } from "../project/declarations.js";
import type { Config, Tool, Version } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import type { PublishedTombstone, PublishedVersion } from "../project/published-file.js";
import { readSavedCalls } from "../project/saved-calls.js";
import { findNonJsonValues } from "../sources/non-json.js";
import type { Problem } from "../support/problem.js";
import { readContract } from "./contract.js";
import { findExampleProblems } from "./examples.js";
import { shortVersions } from "./short-form.js";
import { chooseTagKey } from "./tag-rules.js";
import { findNumberingProblems, findUnversionedProblems } from "./tool-rules.js";
import {
  declaredVersion,
  draftVersion,
  leftOutVersion,
  versionIds,
  type ToolContext,
} from "./version.js";

export { modernSchemas } from "./version.js";

export type Definition = ToolDefinition | ShortToolDefinition;

/** What one folder under definitions/ holds. */
export type ToolSource = {
  folder: string;
  definition: Definition;
  published: PublishedVersion[];
  tombstones: PublishedTombstone[];
};

/** The numbers that tool.ts gives its versions. A short one may be a draft of the next. */
export function declaredNumbers({ definition, published, tombstones }: ToolSource): number[] {
  if ("versions" in definition) return Object.keys(definition.versions).map(Number);
  return [((published.at(-1) ?? tombstones.at(-1))?.version ?? 0) + 1];
}

/** There is no `tool` if its versions could not all be read. */
export function buildTool(
  config: Config,
  source: ToolSource,
  typeName: string,
): { tool?: Tool; problems: Problem[] } {
  const { folder, definition, tombstones } = source;
  const file = definitionPath(config, source, "tool.ts");
  const valueProblems = findValueProblems(definition, file);
  const problems = [...findNumberingProblems(config, source), ...valueProblems];
  const isSound = problems.length === 0;
  const short = !("versions" in definition);
  if (valueProblems.length > 0 || (short && !isSound)) return { problems };

  const context: ToolContext = {
    tool: definition.name,
    typeName,
    file,
    history: [...tombstones, ...source.published],
    savedCalls: (number) => {
      const saved = readSavedCalls(config, folder, number);
      problems.push(...saved.problems);
      return saved.calls;
    },
  };
  const { versions, problems: found } = short
    ? shortVersions(context, definition)
    : numberedVersions(context, definition, source.published);
  problems.push(...found);
  if (!isSound || versions === undefined) return { problems };

  const { name, replacedBy, removed } = definition;
  // A tool that is pruned whole has no tool.ts left to say it.
  const { unversioned = [] } = (versions.length === 0 && recordedNaming(tombstones)) || definition;
  const fields: Omit<Tool, "tagKey"> = {
    name,
    folder,
    file,
    ...(short && { short }),
    ...metadataOf(definition),
    removed,
    unversioned: [...unversioned],
    versions,
    tombstones,
  };
  const tool: Tool = { ...fields, tagKey: chooseTagKey(config, fields) };
  if (replacedBy !== undefined) {
    const { changes = [], adapter, splitsInto, ...target } = replacedBy;
    tool.replacedBy = {
      ...target,
      changes: [...changes],
      customAdapter: adapter === "custom",
      splitsInto: versionIds(splitsInto),
    };
  }
  return { tool, problems: [...problems, ...findUnversionedProblems(tool)] };
}

function numberedVersions(
  context: ToolContext,
  definition: ToolDefinition,
  files: PublishedVersion[],
): { versions?: Version[]; problems: Problem[] } {
  const all = [
    ...files.map(({ version }) => version),
    ...Object.keys(definition.versions).map(Number),
  ];
  const numbers = [...new Set(all)].toSorted((a, b) => a - b);
  const versions: Version[] = [];
  const problems: Problem[] = [];
  for (const [index, number] of numbers.entries()) {
    const published = files.find(({ version }) => version === number);
    const declared = definition.versions[number];
    const place = { isOldest: index === 0, isNewest: number === numbers.at(-1) };
    if (declared === undefined) {
      if (published) versions.push(leftOutVersion(context, published, place.isOldest));
      else {
        const [message, remedy] = [`v${number} is undefined.`, "Give it an input, or remove it."];
        const at = ["versions", number];
        problems.push({ code: "invalid-definition", file: context.file, at, message, remedy });
      }
      continue;
    }
    const read = readContract(declared, context.file, number, published ?? files.at(-1));
    problems.push(...read.problems);
    if (read.contract === undefined) continue;
    const written = { ...read, contract: read.contract, definition: declared };
    const built = published
      ? declaredVersion(context, published, written, place)
      : draftVersion(context, number, written, versions.at(-1));
    versions.push(built.version);
    problems.push(
      ...built.problems,
      ...(published ? [] : findExampleProblems(built.version, context.file)),
    );
  }
  return versions.length === numbers.length ? { versions, problems } : { problems };
}

/** Everything but the schemas, which have checks of their own. */
function findValueProblems(definition: Definition, file: string): Problem[] {
  const schemas = { input: undefined, output: undefined };
  const versions = Object.entries("versions" in definition ? definition.versions : {}).map(
    ([key, version]) => [key, { ...version, ...schemas }],
  );
  const values = { ...definition, ...schemas, versions: Object.fromEntries(versions) };
  return findNonJsonValues(values).map((fault) => ({ code: "not-json", file, ...fault }));
}
