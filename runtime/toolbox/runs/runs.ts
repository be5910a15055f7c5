// Starting, listing and resuming runs. See `Toolbox` for each.
import type { Catalog, ProjectTypes } from "../../core/catalog.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { LiveRouting } from "../../routing/live.js";
import type { StoreLink } from "../../store/link.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import type { Readiness } from "../readiness.js";
import type { Agent, Agents } from "../resolve/agent.js";
import type { OpenDirectory } from "../resolve/directory.js";
import type { Routes } from "../resolve/routes.js";
import type { Bundle, Run, StartOptions } from "../types.js";
import { styleOf } from "../options.js";
import { Bundles, pinsToResume, type RenderedBundle } from "./bundles.js";
import { isBundleId, readCheckpoint, readManifest, type Manifest } from "./checkpoint.js";
import { openRun, viewOf, type RunHost } from "./run.js";
import { pinsToStart } from "./start-pins.js";

type AnyRun = Run<ProjectTypes, unknown>;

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

  list = async (options: StartOptions = {}): Promise<Bundle> => viewOf(await this.#pin(options));

  start = async (options: StartOptions = {}): Promise<AnyRun> =>
    this.#open(await this.#pin(options), options.agent);

  resume = async (saved: unknown, options?: { agent?: string }): Promise<AnyRun> => {
    const given = this.parts.agents.require(options?.agent);
    if (typeof saved === "string") {
      // First, so that a store which is down gives the same error here as everywhere else.
      await this.parts.readiness.require();
      return this.#open(await this.#restore(await this.#load(saved), given), options?.agent);
    }
    // A checkpoint keeps its list whatever has become of its agent, and only calls are refused.
    const { manifest, agent, run_id } = await readCheckpoint(saved);
    const bundle = await this.#restore(manifest, agent === undefined ? given : undefined);
    return this.#open(bundle, agent ?? options?.agent, run_id, given);
  };

  async #pin(options: StartOptions): Promise<RenderedBundle> {
    const style = styleOf(this.parts.catalog, options);
    const agent = this.parts.agents.require(options.agent);
    if (!this.parts.readiness.isReady) await this.parts.readiness.require();
    this.parts.routing.tick();
    const pinned = pinsToStart(
      this.parts.routes,
      this.parts.catalog.agents,
      options.agent,
      options.pins,
    );
    agent?.requireOwn(pinned);
    return this.#bundles.get(pinned, style);
  }

  /** With `agent`, only the part of the bundle that is that agent's. */
  async #restore(manifest: Manifest, agent: Agent | undefined): Promise<RenderedBundle> {
    if (!this.parts.readiness.isReady) await this.parts.readiness.require();
    this.parts.routing.tick();
    const pinned = pinsToResume(this.parts.routes, manifest);
    return this.#bundles.get(
      pinned.filter(({ owner }) => agent?.has(owner) ?? true),
      manifest,
    );
  }

  async #load(bundleId: string): Promise<Manifest> {
    if (!isBundleId(bundleId)) {
      const message =
        "resume was given text that is no bundle id. Pass run.bundleId, or a checkpoint as an object: parse it first if it was stored as JSON.";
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
    agent?: string,
    runId?: string,
    alsoAs?: Agent,
  ): Promise<AnyRun> {
    const lease = await this.parts.link.openLease(bundle.record, agent, runId);
    const own = this.parts.agents.declared(agent)?.narrow(bundle.directory) ?? bundle.directory;
    return openRun(this.#runHost, bundle, lease, agent, alsoAs?.narrow(own) ?? own);
  }
}
