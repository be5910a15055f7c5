import type { Contract } from "../../runtime/core/catalog.js";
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
    const { contract, problems: schemaProblems } = contractOf(
      declared,
      file,
      number,
      published !== undefined,
    );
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
      savedCalls: saved.calls,
    };
    if (version.pendingEdit === undefined) problems.push(...findExampleProblems(version, file));
    else problems.push(editedProblem(version, version.pendingEdit, file));
    return [version];
  });
  if (!sound) return { problems };

  const { name, title, annotations, _meta, replacedBy } = definition;
  // A tool that is pruned whole has no tool.ts left to say it.
  const { unversioned = [] } = (versions.length === 0 && recordedNaming(tombstones)) || definition;
  const fields: Omit<Tool, "tagKey"> = {
    name,
    folder,
    file,
    title,
    annotations,
    _meta,
    unversioned: [...unversioned],
    versions,
    tombstones,
  };
  const tool: Tool = { ...fields, tagKey: chooseTagKey(config, fields) };
  if (replacedBy !== undefined) {
    const { changes = [], adapter, ...target } = replacedBy;
    tool.replacedBy = { ...target, changes: [...changes], customAdapter: adapter === "custom" };
  }
  return { tool, problems: [...problems, ...findUnversionedProblems(tool)] };
}

/** A watcher meets the same objects again for as long as their source is unchanged. */
const contracts = new WeakMap<VersionDefinition, Contract>();
const hashes = new WeakMap<Contract, string>();

function contractOf(
  declared: VersionDefinition,
  file: string,
  number: number,
  isPublished: boolean,
): ReturnType<typeof readContract> {
  const known = contracts.get(declared);
  if (known !== undefined) return { contract: known, problems: [] };
  const read = readContract(declared, file, number, isPublished);
  if (read.contract !== undefined) contracts.set(declared, read.contract);
  return read;
}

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
  "changes" | "examples" | "declaredImpact" | "untagged" | "customAdapter" | "verbatim"
>;

function declaredFields({
  changes = [],
  examples = [],
  impact,
  untagged,
  adapter,
  verbatim = false,
}: VersionDefinition): DeclaredFields {
  const plainExamples: Json[] = JSON.parse(JSON.stringify(examples));
  return {
    changes: [...changes],
    examples: plainExamples,
    declaredImpact: impact,
    untagged,
    customAdapter: adapter === "custom",
    verbatim,
  };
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
