// Starting, listing, resuming and migrating runs. See `Toolbox` for each.
import type { Catalog, Format, ProjectTypes } from "../../core/catalog.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { LiveRouting } from "../../routing/live.js";
import type { StoreLink } from "../../store/link.js";
import type { Arm } from "../../store/records.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import type { Readiness } from "../readiness.js";
import type { Agent, Agents } from "../resolve/agent.js";
import type { OpenDirectory } from "../resolve/directory.js";
import type { Routes } from "../resolve/routes.js";
import type { Bundle, Migrated, MigrateOptions, Run, StartOptions } from "../types.js";
import { styleOf } from "../options.js";
import { armsIn, armsOf } from "./arms.js";
import { Bundles, type RenderedBundle } from "./bundles.js";
import { isBundleId, readCheckpoint, readManifest, type Manifest } from "./checkpoint.js";
import { optionsUnder, pinsToInherit, readParent } from "./inherit.js";
import { messagesAfter, reportOf, requireMigrateOptions } from "./migration/outcome.js";
import { planMigration } from "./migration/plan.js";
import { offeredTo } from "./migration/targets.js";
import { pinsToResume } from "./resume-pins.js";
import { openRun, viewOf, type RunHost } from "./run.js";
import { pinsToStart, requireKey } from "./start-pins.js";
import { readPins, type StoredPin } from "./stored-pins.js";

type AnyRun = Run<ProjectTypes, unknown>;
type AnyMigrateOptions = MigrateOptions<object | undefined>;
type AnyMigrated = Migrated<ProjectTypes, unknown, Format, object | undefined>;

type SavedRun = {
  manifest: Manifest;
  agent: string | undefined;
  runId: string | undefined;
  /** Where what was saved names no agent: the run keeps only this one's pins. */
  pinsOf?: Agent | undefined;
  alsoAs?: Agent | undefined;
};

type Parts = {
  catalog: Catalog;
  routes: Routes;
  everyName: OpenDirectory;
  agents: Agents;
  routing: LiveRouting;
  readiness: Readiness;
  link: StoreLink;
  dispatcher: Dispatcher;
};

export class Runs {
  readonly #bundles: Bundles;
  readonly #runHost: RunHost;

  constructor(private readonly parts: Parts) {
    const { routes, everyName, dispatcher } = parts;
    this.#bundles = new Bundles(everyName);
    const finalTools = new Map(
      [...routes.tools].map(([name, tool]) => {
        const last = routes.successorsOf(tool).at(-1)?.successor.name ?? name;
        const tops = tool.routes.get(tool.versions[0] ?? 0)?.linked?.tops ?? [];
        return [name, [...new Set([last, ...tops.map((top) => top.tool)])]];
      }),
    );
    this.#runHost = { dispatcher, finalTools };
  }

  list = async (options: StartOptions = {}): Promise<Bundle> =>
    viewOf((await this.#pin(options, options?.key)).bundle);

  start = async (options: StartOptions = {}): Promise<AnyRun> => {
    const { bundle, agent, arms } = await this.#pin(options, options?.key ?? String(Math.random()));
    return this.#open(bundle, arms, agent);
  };

  resume = async (saved: unknown, options?: { agent?: string }): Promise<AnyRun> => {
    const { manifest, agent, runId, alsoAs, pinsOf } = await this.#read(saved, options?.agent);
    const { pinned, withdrawn } = pinsToResume(this.parts.routes, manifest);
    const bundle = await this.#bundles.get(
      pinned.filter(({ owner }) => pinsOf?.has(owner) ?? true),
      manifest,
      this.#ownPins(withdrawn, pinsOf),
    );
    return this.#open(bundle, armsIn(saved, bundle.manifest), agent, runId, alsoAs);
  };

  migrate = async (saved: unknown, options: AnyMigrateOptions = {}): Promise<AnyMigrated> => {
    requireMigrateOptions(options);
    const { catalog, routes } = this.parts;
    const { manifest, agent, runId, alsoAs, pinsOf } = await this.#read(saved, options.agent);
    const { messages, to, key } = options;
    requireKey(key);
    // A run that a share has placed already must not be drawn again, which would exceed the share.
    const drawnBy = key ?? (armsIn(saved, manifest).length > 0 ? undefined : runId);
    const plan = planMigration(routes, manifest, this.#ownPins(readPins(manifest), pinsOf), {
      toNewest: to === "newest",
      hasMessages: messages !== undefined,
      offered: () => offeredTo(routes, catalog.agents, agent, drawnBy),
    });
    const bundle = await this.#bundles.get(plan.pinned, plan.style, plan.kept);
    const rewritten = messagesAfter(plan, catalog, messages);
    const run = await this.#open(bundle, armsIn(saved, bundle.manifest), agent, runId, alsoAs);
    return { run, ...rewritten, moved: plan.moves.map(reportOf), withdrawn: plan.withdrawn };
  };

  /** What a checkpoint or a bundle id stands for. It returns once routing is known and current. */
  async #read(saved: unknown, asAgent: string | undefined): Promise<SavedRun> {
    const { agents, readiness, routing } = this.parts;
    const given = agents.require(asAgent);
    // First, so that a store which is down gives the same error here as everywhere else.
    if (typeof saved === "string") await readiness.require();
    const { manifest, agent, run_id } =
      typeof saved === "string"
        ? { manifest: await this.#load(saved), agent: undefined, run_id: undefined }
        : await readCheckpoint(saved);
    if (!readiness.isReady) await readiness.require();
    routing.tick();
    // A checkpoint keeps its list whatever has become of its agent, and only calls are refused.
    return agent === undefined
      ? { manifest, agent: asAgent, runId: run_id, pinsOf: given }
      : { manifest, agent, runId: run_id, alsoAs: given };
  }

  /** Without the pins of tools that `agent` is known to lack. */
  #ownPins(pins: StoredPin[], agent: Agent | undefined): StoredPin[] {
    return pins.filter(({ tool }) => {
      const owner = this.parts.routes.tools.get(tool);
      return agent === undefined || owner === undefined || agent.has(owner);
    });
  }

  async #pin(
    given: StartOptions,
    key: string | undefined,
  ): Promise<{ bundle: RenderedBundle; agent: string | undefined; arms: Arm[] }> {
    requireKey(key);
    const { catalog, routes, agents, readiness, routing } = this.parts;
    const parent = given?.parent === undefined ? undefined : await readParent(given.parent);
    const options = parent === undefined ? given : optionsUnder(parent, given);
    const wanted = styleOf(catalog, options);
    const agent = agents.require(options.agent);
    if (!readiness.isReady) await readiness.require();
    routing.tick();
    const { pinned, withdrawn, style } = parent
      ? pinsToInherit(this.parts, parent, options, wanted)
      : {
          pinned: pinsToStart(routes, catalog.agents, options.agent, options.pins, key),
          withdrawn: [],
          style: wanted,
        };
    agent?.requireOwn(pinned);
    const isByKey = !parent && options.agent === undefined && options.pins === undefined;
    const arms = isByKey && key !== undefined ? armsOf(routes, pinned, key) : [];
    return {
      bundle: await this.#bundles.get(pinned, style, withdrawn),
      agent: options.agent,
      arms,
    };
  }

  async #load(bundleId: string): Promise<Manifest> {
    if (!isBundleId(bundleId)) {
      const message =
        "The text given is no bundle id. Pass run.bundleId, or a checkpoint as an object: parse it first if it was stored as JSON.";
      throw new ToolpinError("invalid_checkpoint", message);
    }
    const stored = await this.parts.link.loadBundle(bundleId);
    if (stored !== undefined) return readManifest(stored, bundleId);
    const message = `The store holds no bundle ${bundleId}. Use the store that the run started with, resume from run.checkpoint(), or start a new run.`;
    throw new ToolpinError("bundle_unavailable", message);
  }

  /** `alsoAs` is the agent that a checkpoint of another agent is resumed for. Both limit its calls. */
  async #open(
    bundle: RenderedBundle,
    arms: Arm[],
    agent?: string,
    runId?: string,
    alsoAs?: Agent,
  ): Promise<AnyRun> {
    const lease = await this.parts.link.openLease(bundle.record, agent, runId, arms);
    const own = this.parts.agents.declared(agent)?.narrow(bundle.directory) ?? bundle.directory;
    return openRun(this.#runHost, bundle, lease, agent, alsoAs?.narrow(own) ?? own);
  }
}
