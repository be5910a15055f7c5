// An agent that agents.ts names gets only its own tools. Any other name is a label.
import { failed, nearMiss, type Failed } from "../../call/index.js";
import type { Catalog, Scheme, VersionId } from "../../core/catalog.js";
import { listOf, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Address, Directory } from "./directory.js";
import { withoutRemoved, type Route, type Routes, type ToolRoutes } from "./routes.js";

/** Labels may come from clients, so only this many verdicts on them are kept. */
const MOST_LABELS = 1000;
const LONGEST_LABEL = 200;

export class Agent {
  /** Its pinned tools in any version, and the tools that those have replaced. */
  readonly #tools: ReadonlySet<ToolRoutes>;
  readonly #directories = new WeakMap<Directory, AgentDirectory>();

  constructor(
    readonly name: string,
    readonly pins: readonly Route[],
    routes: Routes,
    /** Set where the name is a slip for that of a declared agent. It then has no tools. */
    readonly misspelling?: ToolpinError,
  ) {
    const pinned = new Map(pins.map(({ owner, version }) => [owner, version]));
    const isReplacedByPin = (tool: ToolRoutes): boolean =>
      routes.successorsOf(tool).some(({ successor, from }) => (pinned.get(successor) ?? 0) >= from);
    const tools = pins.length === 0 ? [] : [...routes.tools.values()];
    this.#tools = new Set(tools.filter((tool) => pinned.has(tool) || isReplacedByPin(tool)));
  }

  has(tool: ToolRoutes): boolean {
    return this.#tools.has(tool);
  }

  /**
   * Whether a call that has `passed` these versions may be sent on to `target`: that is one of its
   * tools, or it pins a version from before the split, which did this job itself.
   */
  maySendOn(passed: readonly VersionId[], target: VersionId): boolean {
    const isPinnedUpTo = ({ tool, version }: VersionId): boolean =>
      this.pins.some((pin) => pin.owner.name === tool && pin.version <= version);
    return passed.some(isPinnedUpTo) || [...this.#tools].some(({ name }) => name === target.tool);
  }

  /** `directory`, without the tools that this agent lacks. */
  narrow(directory: Directory): Directory {
    const narrowed = this.#directories.get(directory) ?? new AgentDirectory(directory, this);
    this.#directories.set(directory, narrowed);
    return narrowed;
  }

  /** Throws `pin_refused` if any of `pinned` is another's tool. */
  requireOwn(pinned: readonly Route[]): void {
    const others = pinned.filter(({ owner }) => !this.has(owner)).map(({ owner }) => owner.name);
    if (others.length === 0) return;
    const message = `Pins refused. agents.ts does not give ${listOf(others, quote, "or")} to the agent ${quote(this.name)}. Add the tool there, or leave it out of the pins.`;
    throw new ToolpinError("pin_refused", message);
  }
}

export class Agents {
  readonly #declared = new Map<string, Agent>();
  readonly #labels = new Map<string, Agent | undefined>();

  constructor(
    agents: Catalog["agents"],
    private readonly routes: Routes,
  ) {
    for (const [name, versions] of Object.entries(agents)) {
      const pins = Object.entries(versions).flatMap(
        ([tool, version]) => routes.find({ tool, version }) ?? [],
      );
      this.#declared.set(name, new Agent(name, pins, routes));
    }
  }

  declared(name: string | undefined): Agent | undefined {
    return name === undefined ? undefined : this.#declared.get(name);
  }

  /** Undefined for a label. "reserch" is none: it must not get the tools that "research" lacks. */
  find(name: string): Agent | undefined {
    const known = this.#declared.get(name) ?? this.#labels.get(name);
    if (known || this.#declared.size === 0 || this.#labels.has(name)) return known;
    const meant = this.#misspeltAs(name);
    const message = `There is no agent ${quote(name)}. Did you mean ${quote(meant)}? If not, declare it in agents.ts, or use a label that is less like that name.`;
    const agent =
      meant === undefined
        ? undefined
        : new Agent(name, [], this.routes, new ToolpinError("unknown_agent", message));
    if (this.#labels.size >= MOST_LABELS) this.#labels.clear();
    if (name.length <= LONGEST_LABEL) this.#labels.set(name, agent);
    return agent;
  }

  /** As `find`, but throws `unknown_agent` for a misspelt name. */
  require(name: string | undefined): Agent | undefined {
    const agent = typeof name === "string" ? this.find(name) : undefined;
    if (agent?.misspelling) throw new ToolpinError("unknown_agent", agent.misspelling.message);
    return agent;
  }

  /** A label that adds to a declared name, as "research-eu" does, is no slip. */
  #misspeltAs(name: string): string | undefined {
    const meant = nearMiss(name, this.#declared.keys());
    const addsToIt = meant !== undefined && name.includes(meant) && name.trim() !== meant;
    return addsToIt ? undefined : meant;
  }
}

export class AgentDirectory implements Directory {
  readonly scheme: Scheme;
  readonly pins: Directory["pins"];

  constructor(
    private readonly whole: Directory,
    private readonly agent: Agent,
  ) {
    this.scheme = whole.scheme;
    this.pins = whole.pins && new Map([...whole.pins].filter(([tool]) => agent.has(tool)));
  }

  find(name: string): Address | undefined {
    const address = this.whole.find(name);
    return address && this.agent.has(address.tool) ? address : undefined;
  }

  owns(name: string): boolean {
    return this.whole.owns(name);
  }

  withdrawn(name: string): VersionId | undefined {
    return this.whole.withdrawn?.(name);
  }

  offered(): readonly Route[] {
    return withoutRemoved(this.pins ? [...this.pins.values()] : this.agent.pins);
  }

  nameOf(route: Route): string {
    return this.whole.nameOf(route);
  }

  maySendOn(passed: readonly VersionId[], target: VersionId): boolean {
    const { whole, agent } = this;
    const isOpenToOthers = !(whole instanceof AgentDirectory) || whole.maySendOn(passed, target);
    return isOpenToOthers && agent.maySendOn(passed, target);
  }

  /** With no run, the usual refusal of a name would speak of the whole project's tools. */
  refusalOf(name: unknown): Failed | undefined {
    if (this.pins || typeof name !== "string" || this.find(name)) return undefined;
    // An agent's pin of a removed tool is deleted while its clients may still call it.
    if (this.whole.find(name)?.tool.removed !== undefined) return undefined;
    const names = this.offered().map((route) => this.nameOf(route));
    const tool = this.whole.find(name)?.tool.name;
    const fields = {
      message: `${quote(name)} is not one of this agent's tools.`,
      hint: names.length === 0 ? "No tool is available." : `Call ${listOf(names, quote, "or")}.`,
    };
    const named = tool === undefined ? undefined : { tool };
    return failed("unknown_tool", named, fields, { cause: this.agent.misspelling });
  }
}
