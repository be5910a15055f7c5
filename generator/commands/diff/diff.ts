// What `toolpin diff` compares: two tool lists, or a project's drafts.
import type { Contract } from "../../../runtime/core/catalog.js";
import { compareText, isRecord } from "../../../runtime/core/json.js";
import { compareContracts } from "../../analysis/diff/compare.js";
import { findingOf, worstImpact, type Comparison } from "../../analysis/diff/finding.js";
import { nameChangeOf, type NameChange } from "../../analysis/diff/listed-name.js";
import { compareStep, majorsOf } from "../../analysis/diff/step.js";
import { distinct } from "../../analysis/prover/shape.js";
import type { Project, Tool } from "../../project/model.js";
import { stepsOf } from "../../project/steps.js";
import { readJson } from "../../support/json-file.js";
import { collecting, ProblemsError, stopOn, type Problem } from "../../support/problem.js";
import { listingChanges, type Listing } from "../import/listing.js";
import { scanServer, type ServerAddress } from "../import/server.js";
import { scanToolList, type ListedTool } from "../import/tool-list.js";

export type ToolDiff = Comparison & {
  name: string;
  /** In a project, the versions compared. An edit to a published version has the same number twice. */
  from?: number;
  to?: number;
  /** In a project, the tool that `to` belongs to, where that is another. */
  replacedBy?: string;
  nameChange?: NameChange;
};

type Listed = Listing & { name: string; contract: Contract; isMcp?: boolean };

function added(): Comparison {
  return { impact: "additive", findings: [findingOf("tool-added", "tool", "The tool is new.")] };
}

/** Every tool of either list, sorted by name. */
export function diffLists(older: Listed[], newer: Listed[]): ToolDiff[] {
  const byName = (tools: Listed[]): Map<string, Listed> =>
    new Map(tools.map((tool) => [tool.name, tool]));
  const [before, after] = [byName(older), byName(newer)];
  return distinct([...before.keys(), ...after.keys()])
    .toSorted(compareText)
    .map((name) => {
      const [was, is] = [before.get(name), after.get(name)];
      if (was === undefined) return { name, ...added() };
      if (is !== undefined) return { name, ...compareListed(was, is) };
      return {
        name,
        impact: "breaking",
        findings: [findingOf("tool-removed", "tool", "The tool is removed.")],
      };
    });
}

function compareListed(was: Listed, is: Listed): Comparison {
  const { impact, findings } = compareContracts(was.contract, is.contract);
  const listed = (was.isMcp && is.isMcp ? listingChanges(was, is) : []).map(
    ({ path, message }) => ({
      ...findingOf("listing-changed", "tool", message),
      path,
    }),
  );
  return { impact: worstImpact([impact, listed[0]?.impact]), findings: [...findings, ...listed] };
}

/** One entry for each draft, and for each edit to a published version. */
export function diffDrafts(project: Project): ToolDiff[] {
  return project.tools.flatMap((tool) => draftsOf(project, tool));
}

function draftsOf(project: Project, tool: Tool): ToolDiff[] {
  const { name, versions } = tool;
  const first = versions
    .filter(({ number, published }) => number === 1 && published === undefined)
    .map((): ToolDiff => ({ name, to: 1, ...added() }));
  const edits = versions.flatMap(({ number, contract, pendingEdit }): ToolDiff[] =>
    pendingEdit === undefined
      ? []
      : [{ name, from: number, to: number, ...compareContracts(contract, pendingEdit) }],
  );
  const majors = majorsOf(tool);
  const drafts = stepsOf(project, tool)
    .filter(({ to }) => to.published === undefined)
    .map((step): ToolDiff => {
      const { from, to } = step;
      return {
        name,
        from: from.number,
        to: to.number,
        ...(to.tool !== name && { replacedBy: to.tool }),
        ...compareStep(step),
        nameChange: nameChangeOf(project, step, majors),
      };
    });
  return [...first, ...edits, ...drafts, ...unpublishedRemoval(tool)];
}

function unpublishedRemoval({ name, removed, replacedBy, versions }: Tool): ToolDiff[] {
  const newest = versions.at(-1);
  if (removed === undefined || replacedBy || !newest || newest.published?.removed !== undefined)
    return [];
  const message = `The tool is removed. Calls are told: ${JSON.stringify(removed)}`;
  return [{ name, impact: "breaking", findings: [findingOf("tool-removed", "tool", message)] }];
}

/** A server's tools as it sent them, under a label that is safe to print. */
export type ServerList = { file: string; value: unknown[] };

export async function readServer(
  root: string,
  address: ServerAddress,
  seconds: number,
): Promise<ServerList> {
  const { source, document, problems } = await scanServer(root, address, seconds);
  const tools = isRecord(document) ? document.tools : undefined;
  if (!Array.isArray(tools)) throw new ProblemsError(problems);
  return { file: source, value: tools };
}

/**
 * Two tool lists, for comparing only: a schema that both hold unchanged reads as `{}`. So one that
 * toolpin cannot use does not keep the other tools from being compared.
 */
export function readListPair(
  root: string,
  older: string | ServerList,
  newer: string | ServerList,
): [ListedTool[], ListedTool[]] {
  const problems: Problem[] = [];
  // Nothing is stored or served from these lists, so a rounded number cannot reach a handler.
  const documents = [older, newer].flatMap(
    (list): { file: string; value: unknown; isServer?: boolean } | [] =>
      typeof list === "string"
        ? (collecting(problems, () => ({ file: list, value: readJson(root, list, () => true) })) ??
          [])
        : { file: list.file, value: { tools: list.value }, isServer: true },
  );
  const [first, second] = documents.map(({ file, value }) => schemasIn(value, file));
  const isUnchanged = (schema: string): boolean =>
    Boolean(first?.has(schema) && second?.has(schema));
  const [before = [], after = []] = documents.map(({ file, value, isServer }) => {
    const list = scanToolList(value, file, isUnchanged);
    // A server has no file in which to find a line.
    problems.push(...list.problems.map((one) => (isServer ? { ...one, at: undefined } : one)));
    return list.tools;
  });
  stopOn(problems);
  return [before, after];
}

function schemasIn(list: unknown, file: string): Set<string> {
  const schemas = new Set<string>();
  scanToolList(list, file, (schema) => {
    schemas.add(schema);
    return true;
  });
  return schemas;
}
