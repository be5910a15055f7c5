import type { CompiledVersion, Contract, ToolEntry, VersionEntry } from "../core/catalog.js";
import type { Parser } from "../core/parser.js";
import type { SchemaObject } from "../core/schema-types.js";
import { modernise } from "../schema/modernise.js";
import { shapeOf, type Shape } from "../schema/view/index.js";
import type { Changes } from "./changes/changes.js";
import { oldNamesOf } from "./changes/old-names.js";
import { Input } from "./input.js";
import { Link } from "./link.js";

export type { Link };

type PlainChain = { top: LinkedVersion; upgrades: readonly Link["upgrade"][] };

/** A version in its chain. Nothing is parsed until it is asked for. */
export class LinkedVersion {
  readonly tool: string;
  readonly version: number;
  readonly major: number;
  readonly compiled: CompiledVersion;
  readonly parser: Parser | undefined;
  /** The step to the next version, or into the tool that replaces this one. */
  next: Link | undefined = undefined;
  /** Set where a proxy has cut the chain short: this version in the whole chain. */
  uncut: LinkedVersion | undefined = undefined;
  /** The steps that end here: from the version before, then from tools that this one replaces. */
  readonly arrivals: Link[] = [];
  #leadsToIgnores: boolean | undefined;
  #leadsToSplit: boolean | undefined;
  #plainChain: PlainChain | null | undefined;
  #tops: LinkedVersion[] | undefined;
  #contract: Contract | undefined;
  #prepared: Input | undefined;
  #output: SchemaObject | undefined;
  #outputShape: Shape | undefined;
  #oldNames: Changes | null | undefined;

  constructor(
    readonly entry: ToolEntry,
    { version, major, compiled, parser }: VersionEntry,
  ) {
    this.tool = entry.name;
    this.version = version;
    this.major = major;
    this.compiled = compiled;
    this.parser = parser;
  }

  /** The end of the chain: the version that the handler speaks. */
  get top(): LinkedVersion {
    return this.next === undefined ? this : this.next.to.top;
  }

  /** `top`, then the ends of the chains that a split may send this version's calls up. */
  get tops(): readonly LinkedVersion[] {
    const { next } = this;
    if (next === undefined) return (this.#tops ??= [this]);
    return (this.#tops ??= [
      ...new Set([next, ...(next.branches ?? [])].flatMap(({ to }) => to.tops)),
    ]);
  }

  get leadsToSplit(): boolean {
    return (this.#leadsToSplit ??= linksBetween(this).some(({ branches }) => branches));
  }

  /** The adapters up to the top, if to run them in turn is all that their steps need; else `null`. */
  get plainChain(): PlainChain | null {
    if (this.#plainChain !== undefined) return this.#plainChain;
    const links = linksBetween(this);
    const chain = { top: this.top, upgrades: links.map(({ upgrade }) => upgrade) };
    return (this.#plainChain = links.every(({ isPlain }) => isPlain) ? chain : null);
  }

  /** Whether a later step leaves a field out, and so must know whether the caller sent it. */
  get leadsToIgnores(): boolean {
    return (this.#leadsToIgnores ??= linksBetween(this).some(
      ({ step }) => step.ignores?.length || step.branches,
    ));
  }

  get contract(): Contract {
    const contract: Contract = this.#contract ?? JSON.parse(this.compiled.contract);
    return (this.#contract = contract);
  }

  /** The input schema in its modern form. */
  get input(): SchemaObject {
    return this.prepared.shape.root;
  }

  get prepared(): Input {
    return (this.#prepared ??= new Input(this.contract, this.compiled));
  }

  /** The output schema in its modern form. */
  get output(): SchemaObject | undefined {
    const { output } = this.contract;
    return output && (this.#output ??= modernise(output));
  }

  get outputShape(): Shape | undefined {
    const { output } = this;
    return output && (this.#outputShape ??= shapeOf(output));
  }

  /** The fields that earlier steps renamed or dropped; `null` if no call could hold one unnoticed. */
  get oldNames(): Changes | null {
    if (this.#oldNames === undefined) this.#oldNames = oldNamesOf(this) ?? null;
    return this.#oldNames;
  }
}

/** By tool, then by number, oldest first. A tool whose versions are all pruned has an empty map. */
type LinkedVersions = Map<string, Map<number, LinkedVersion>>;

export function linkVersions(tools: readonly ToolEntry[]): LinkedVersions {
  const linked: LinkedVersions = new Map(
    tools.map((tool) => [
      tool.name,
      new Map(tool.versions.map((entry) => [entry.version, new LinkedVersion(tool, entry)])),
    ]),
  );
  for (const tool of tools) {
    const versions = linked.get(tool.name);
    for (const { version, next: step } of tool.versions) {
      const from = versions?.get(version);
      if (from === undefined || step === undefined) continue;
      const { replacedBy } = tool;
      const to =
        versions?.get(version + 1) ??
        (replacedBy && linked.get(replacedBy.tool)?.get(replacedBy.version));
      if (to === undefined) throw leadsNowhere(from);
      from.next = new Link(step, from, to);
      from.next.branches = step.branches?.map(({ tool: name, version: number, ...back }) => {
        const target = linked.get(name)?.get(number);
        if (target === undefined) throw leadsNowhere(from);
        return new Link({ ...back, upgrade: step.upgrade }, from, target);
      });
      if (to.tool === from.tool) to.arrivals.unshift(from.next);
      else to.arrivals.push(from.next);
    }
  }
  return linked;
}

function leadsNowhere(from: LinkedVersion): Error {
  return new Error(`The step from ${labelOf(from)} leads to no version. Run toolpin gen.`);
}

/** The steps from `from` up to `to`, or to the top of the chain. Of a split, it takes only `branches`. */
export function linksBetween(
  from: LinkedVersion,
  to?: LinkedVersion,
  branches?: readonly Link[],
): Link[] {
  const links: Link[] = [];
  for (let at = from; at.next !== undefined && at !== to;) {
    const link = (at.next.branches && branches?.find((branch) => branch.from === at)) ?? at.next;
    links.push(link);
    at = link.to;
  }
  return links;
}

/** How messages name a version: `create_ticket v2`. */
export function labelOf({ tool, version }: { tool: string; version: number }): string {
  return `${tool} v${version}`;
}
