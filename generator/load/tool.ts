import type { Contract, VersionId } from "../../runtime/core/catalog.js";
import type { ToolDefinition, VersionDefinition } from "../../runtime/core/define.js";
import type { Json } from "../../runtime/core/json.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { recordedNaming } from "../project/declarations.js";
import type { Config, Tool, Version } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import type { PublishedTombstone, PublishedVersion } from "../project/published-file.js";
import { readSavedCalls } from "../project/saved-calls.js";
import { findNonJsonValues } from "../sources/non-json.js";
import { contractHash } from "../support/hash.js";
import type { Problem } from "../support/problem.js";
import { editedProblem } from "./contract-edits.js";
import { readContract } from "./contract.js";
import { chooseTagKey } from "./tag-rules.js";
import {
  findExampleProblems,
  findNumberingProblems,
  findUnversionedProblems,
} from "./tool-rules.js";

/** What one folder under definitions/ holds. */
export type ToolSource = {
  folder: string;
  definition: ToolDefinition;
  published: PublishedVersion[];
  tombstones: PublishedTombstone[];
};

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
  let sound = problems.length === 0;

  const versions = Object.entries(definition.versions).flatMap(([key, declared]): Version[] => {
    const number = Number(key);
    const published = source.published.find((entry) => entry.version === number);
    const read = readContract(declared, file, number, published);
    const { contract, problems: schemaProblems } = read;
    const saved = readSavedCalls(config, folder, number);
    problems.push(...schemaProblems, ...saved.problems);
    sound &&= contract !== undefined;
    if (contract === undefined || valueProblems.length > 0) return [];
    const version: Version = {
      tool: definition.name,
      typeName,
      number,
      ...contractFields(contract, published),
      ...declaredFields(declared),
      source: read.source,
      savedCalls: saved.calls,
    };
    if (version.pendingEdit === undefined) problems.push(...findExampleProblems(version, file));
    else problems.push(editedProblem(version, version.pendingEdit, file));
    return [version];
  });
  if (!sound) return { problems };

  const { name, title, annotations, _meta, replacedBy, removed } = definition;
  // A tool that is pruned whole has no tool.ts left to say it.
  const { unversioned = [] } = (versions.length === 0 && recordedNaming(tombstones)) || definition;
  const fields: Omit<Tool, "tagKey"> = {
    name,
    folder,
    file,
    title,
    annotations,
    _meta,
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

const hashes = new WeakMap<Contract, string>();

type ContractFields = Pick<
  Version,
  "contract" | "hash" | "input" | "output" | "published" | "pendingEdit"
>;

function contractFields(
  written: Contract,
  published: PublishedVersion | undefined,
): ContractFields {
  const writtenHash = hashes.get(written) ?? contractHash(written);
  hashes.set(written, writtenHash);
  const { contract, hash } = published ?? { contract: written, hash: writtenHash };
  return {
    contract,
    hash,
    ...modernSchemas(contract),
    published,
    pendingEdit: writtenHash === hash ? undefined : written,
  };
}

export function modernSchemas(contract: Contract): Pick<Version, "input" | "output"> {
  return {
    // Arguments are always an object, also where a verbatim schema does not say so.
    input: { ...modernise(contract.input), type: "object" },
    output: contract.output && modernise(contract.output),
  };
}

type DeclaredFields = Pick<
  Version,
  | "changes"
  | "examples"
  | "declaredImpact"
  | "untagged"
  | "customAdapter"
  | "splitsInto"
  | "verbatim"
>;

function declaredFields({
  changes = [],
  examples = [],
  impact,
  untagged,
  adapter,
  splitsInto,
  verbatim = false,
}: VersionDefinition): DeclaredFields {
  const plainExamples: Json[] = JSON.parse(JSON.stringify(examples));
  return {
    changes: [...changes],
    examples: plainExamples,
    declaredImpact: impact,
    untagged,
    customAdapter: adapter === "custom",
    splitsInto: versionIds(splitsInto),
    verbatim,
  };
}

function versionIds(byTool: VersionDefinition["splitsInto"]): VersionId[] | undefined {
  return byTool && Object.entries(byTool).map(([tool, version]) => ({ tool, version }));
}

/** Everything but the schemas, which have checks of their own. */
function findValueProblems({ versions, ...rest }: ToolDefinition, file: string): Problem[] {
  const values = Object.entries(versions).map(([key, { changes, examples }]) => [
    key,
    { changes, examples },
  ]);
  return findNonJsonValues({ ...rest, versions: Object.fromEntries(values) }).map((fault) => ({
    code: "not-json",
    file,
    ...fault,
  }));
}
