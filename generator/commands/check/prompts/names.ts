// What each name of a tool means today: whether a list shows it, and if not, what to write.
import type { VersionId } from "../../../../runtime/core/catalog.js";
import { groupBy } from "../../../../runtime/core/lists.js";
import { listOf, printable, quote } from "../../../../runtime/core/text.js";
import { defaultVersion, offersOf, parseRouting } from "../../../../runtime/routing/index.js";
import type { Plan } from "../../../plan/plan.js";
import type { Project, Tool, Version } from "../../../project/model.js";
import { shownTool } from "../../../project/shown.js";
import { findTool, findVersion, routedTool } from "../../../project/steps.js";
import type { Problem } from "../../../support/problem.js";

export type Fault = Pick<Problem, "code" | "message" | "remedy">;

export type Meaning = {
  /** The listed versions that a call under the name should be written for. */
  versions: Version[];
  /** Present if no list shows the name. */
  fault?: Fault;
  /** No list ever showed it, but it is the tool's own name. Only a host's rule needs the listed one. */
  isOwnName?: boolean;
};

type Entry = { name: string; version: Version; agent?: string };

export class ToolNames {
  /** Every version that the default list or an agent's list shows. */
  readonly listed: Entry[];
  private readonly byName: Map<string, Entry[]>;
  private readonly byTool: Map<string, Entry[]>;
  private readonly tools: Map<string, Tool>;
  private readonly meanings = new Map<string, Meaning>();

  constructor(
    private readonly project: Project,
    private readonly plan: Plan,
    now: number,
  ) {
    this.tools = new Map(project.tools.map((tool) => [tool.name, tool]));
    const majors = new Map(plan.tools.map((tool) => [tool.name, tool.majors]));
    this.listed = listedVersions(project, now).flatMap(({ agent, ...id }): Entry[] => {
      const [tool, version] = [this.tools.get(id.tool), findVersion(project, id)];
      if (tool === undefined || version === undefined || tool.removed !== undefined) return [];
      const { name } = shownTool(project.config.scheme, tool, version, majors.get(tool.name));
      return [{ name, version, agent }];
    });
    this.byName = groupBy(this.listed, ({ name }) => name);
    this.byTool = groupBy(this.listed, ({ version }) => version.tool);
  }

  /** Nothing for a word that is no name of the project's tools. */
  meaningOf(name: string): Meaning | undefined {
    const tool = this.tools.get(name) ?? this.tools.get(name.replace(/_v\d+$/, ""));
    if (tool === undefined) return undefined;
    const meaning = this.meanings.get(name) ?? this.explain(name, tool);
    this.meanings.set(name, meaning);
    return meaning;
  }

  private explain(name: string, tool: Tool): Meaning {
    const shown = this.byName.get(name);
    if (shown !== undefined) return { versions: versionsOf(shown) };
    if (tool.removed !== undefined) {
      const message = `${name} names a tool that is removed.`;
      const remedy = `Take the name out. Its callers are told: ${printable(tool.removed)}`;
      return { versions: [], fault: { code: "prompt-tool-removed", message, remedy } };
    }
    const own = this.byTool.get(tool.name) ?? [];
    const heirs = this.heirsOf(tool);
    const versions = versionsOf(own.length > 0 ? own : heirs.slice(0, 1).flat());
    if (own.length === 0 && heirs.length > 0) {
      const message = `${name} names a tool that is ${heirs.length > 1 ? "split" : "replaced"}.`;
      const choices = listOf(heirs, (entries) => this.describeHeir(tool, entries), "or");
      const remedy = `Write ${choices}.`;
      return { versions, fault: { code: "prompt-tool-replaced", message, remedy } };
    }
    // Routing may hold a tool back for a while, and its own name is then as right as ever.
    if (name === tool.name && own.length === 0) return { versions };
    const remedy =
      own.length > 0
        ? `Write ${describeNames(own)}.`
        : `Take the name out, or list a version of ${tool.name} in routing.json.`;
    return {
      versions,
      fault: { code: "prompt-name-unlisted", message: `No list shows ${name}.`, remedy },
      isOwnName: name === tool.name && tool.unversioned.length === 0,
    };
  }

  /** The entries of each listed tool that took over from `start`, however many times that happened. */
  private heirsOf(start: Tool): Entry[][] {
    const reached = new Set([start]);
    const heirs: Entry[][] = [];
    for (const tool of reached) {
      const entries = this.byTool.get(tool.name) ?? [];
      const isOffered = entries.some(({ agent }) => agent === undefined);
      const successors = isOffered ? [] : successorsOf(tool);
      if (successors.length === 0 && entries.length > 0) heirs.push(entries);
      for (const { tool: name } of successors) reached.add(findTool(this.project, name) ?? tool);
    }
    return heirs;
  }

  /** A tool that several were merged into needs the argument that tells them apart. */
  private describeHeir(tool: Tool, entries: Entry[]): string {
    const step = this.plan.tools.find(({ name }) => name === tool.name)?.steps.at(-1);
    const isDirect = entries.every(
      ({ version }) => version.tool === step?.to.tool && version.number === step.to.version,
    );
    const filled = isDirect ? (step?.adapter.backfills ?? []) : [];
    const values = filled.map(({ path, value }) => `${printable(path)}: ${quote(value)}`);
    return describeNames(entries) + (values.length > 0 ? ` (with ${values.join(", ")})` : "");
  }
}

function listedVersions(project: Project, now: number): (VersionId & { agent?: string })[] {
  const { table } = parseRouting(project.routing);
  /** A replaced tool is listed for as long as some new runs cannot have a successor. */
  function hasGivenWay(tool: Tool, passed: Tool[] = []): boolean {
    const [next] = successorsOf(tool);
    const successor = next && findTool(project, next.tool);
    if (next === undefined || successor === undefined || passed.includes(successor)) return false;
    const version = defaultVersion(table, routedTool(successor), now) ?? 0;
    return version >= next.version || hasGivenWay(successor, [...passed, tool]);
  }
  const offered = project.tools
    .filter((tool) => !hasGivenWay(tool))
    .flatMap((tool) =>
      offersOf(table, routedTool(tool), now).map(({ version }) => ({ tool: tool.name, version })),
    );
  const pinned = Object.entries(project.agents).flatMap(([agent, pins]) =>
    Object.entries(pins).map(([tool, version]) => ({ tool, version, agent })),
  );
  return [...offered, ...pinned];
}

/** The tools that replace this one, and those that took a part of it earlier. None if it goes on. */
function successorsOf({ versions, replacedBy, tombstones }: Tool): VersionId[] {
  const replacement = versions.length > 0 ? replacedBy : tombstones.at(-1)?.replacedBy;
  if (replacement === undefined) return [];
  return [
    replacement,
    ...(replacedBy?.splitsInto ?? []),
    ...versions.flatMap(({ splitsInto = [] }) => splitsInto),
    ...tombstones.flatMap(({ splits_into = [] }) => splits_into),
  ];
}

function versionsOf(entries: Entry[]): Version[] {
  return [...new Set(entries.map(({ version }) => version))];
}

function describeNames(entries: Entry[]): string {
  const describe = ([name, under]: [string, Entry[]]): string =>
    under.some(({ agent }) => agent === undefined)
      ? name
      : `${name} (for ${listOf(under, ({ agent }) => quote(agent), "and")})`;
  return listOf([...groupBy(entries, ({ name }) => name)], describe, "or");
}
