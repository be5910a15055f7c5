// A set of pins, rendered as a list of tools and as the manifest that a checkpoint stores.
import { labelOf } from "../../call/index.js";
import type { Format, Scheme } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { listOf, quote } from "../../core/text.js";
import { metadataOf } from "../../core/metadata.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { RENDERER, renderTools, type ShownTool } from "../../providers/index.js";
import type { BundleRecord } from "../../store/records.js";
import { OpenDirectory, PinnedDirectory, type Directory } from "../resolve/directory.js";
import { listedTag, wireName } from "../resolve/names.js";
import { bundleIdOf, CHECKPOINT_FORMAT, type Manifest } from "./checkpoint.js";
import type { Pinned } from "./start-pins.js";
import { storedPinOf, writePins, type StoredPin } from "./stored-pins.js";

const MOST_CACHED = 128;

/** How a set of pins is rendered and read. The optional keys are those of a run that is resumed. */
export type Style = Pick<Manifest, "renderer" | "tool_format" | "scheme" | "strict"> &
  Partial<Pick<Manifest, "format" | "names" | "version_required">>;

/** What the runs on one bundle share. */
export type RenderedBundle = {
  readonly id: string;
  readonly manifest: Manifest;
  /** The pins that are listed. The manifest also has the withdrawn ones. */
  readonly pins: Readonly<Record<string, number>>;
  readonly names: Readonly<Record<string, string>>;
  /** The list as JSON text, which no caller can change. */
  readonly text: string;
  readonly directory: Directory;
  readonly record: BundleRecord;
};

/** Renders each bundle once, and keeps those that were used last. */
export class Bundles {
  readonly #cache = new Map<string, Promise<RenderedBundle>>();

  readonly #stableNames: Directory;

  constructor(private readonly everyName: OpenDirectory) {
    this.#stableNames = new OpenDirectory(everyName.routes, "stable");
  }

  /** Throws `unsupported_schema`, or `bundle_unavailable` for a renderer that this release lacks. */
  get(
    pinned: readonly Pinned[],
    style: Style,
    withdrawn: readonly StoredPin[] = [],
  ): Promise<RenderedBundle> {
    const { format = CHECKPOINT_FORMAT, renderer, tool_format, scheme, strict, names } = style;
    const ids = pinned.map((route) => route.id);
    const how = [format, renderer, tool_format, scheme, strict, names, style.version_required];
    const key = JSON.stringify([how, ids, withdrawn]);
    const bundle = this.#cache.get(key) ?? this.#render(pinned, style, withdrawn);
    this.#cache.delete(key);
    this.#cache.set(key, bundle);
    const [oldest = key] = this.#cache.keys();
    if (this.#cache.size > MOST_CACHED) this.#cache.delete(oldest);
    return bundle;
  }

  async #render(
    pinned: readonly Pinned[],
    style: Style,
    withdrawn: readonly StoredPin[],
  ): Promise<RenderedBundle> {
    const { format = CHECKPOINT_FORMAT, renderer, tool_format, scheme, strict } = style;
    const nameOf = ({ owner, version }: Pinned): string =>
      own(style.names, owner.name) ?? wireName(scheme, owner.entry, version);
    const byTool = <T>(valueOf: (route: Pinned) => T): Record<string, T> =>
      Object.freeze(Object.fromEntries(pinned.map((route) => [route.owner.name, valueOf(route)])));

    const shown = pinned.map((route) => shownTool(route, nameOf(route), scheme));
    requireDistinctNames(shown);
    // A run that waits for a newer renderer lists nothing, which any renderer can do.
    const isEmpty = shown.length === 0 && withdrawn.length > 0;
    const how = { strict, renderer: isEmpty ? RENDERER : renderer };
    const { tools, undo } = renderTools<Format>(tool_format, shown, how);
    const listed = pinned.map((route) => ({
      ...storedPinOf(route, scheme, nameOf(route)),
      ...(format === 1 && { rewordedFrom: undefined }),
      needsVersion: style.version_required?.includes(route.owner.name) ?? false,
    }));
    const manifest: Manifest = {
      format,
      renderer,
      tool_format,
      scheme,
      strict,
      ...writePins(scheme, [...listed, ...withdrawn.map((pin) => ({ ...pin, isWithdrawn: true }))]),
    };
    const id = await bundleIdOf(manifest);
    const pins = byTool((route) => route.version);
    const directory = new PinnedDirectory(
      scheme,
      pinned.map((route) => {
        const name = nameOf(route);
        const needsVersion = manifest.version_required?.includes(route.owner.name) ?? false;
        return { route, name, undo: undo.get(name), needsVersion };
      }),
      scheme === "stable" ? this.#stableNames : this.everyName,
      withdrawn,
    );
    return {
      id,
      manifest,
      pins,
      names: byTool(nameOf),
      text: JSON.stringify(tools),
      directory,
      record: { id, pins, checkpoint: manifest },
    };
  }
}

/** A `stable` project may hold both `search` and `search_v2`, which a suffix would confuse. */
function requireDistinctNames(shown: readonly ShownTool[]): void {
  for (const [name, tools] of groupBy(shown, (each) => each.name)) {
    if (tools.length === 1) continue;
    const message = `Under this scheme ${listOf(tools, labelOf, "and")} would both be listed as ${quote(name)}. Use the stable scheme, or leave one of them out.`;
    throw new ToolpinError("unsupported_schema", message);
  }
}

export function shownTool(route: Pinned, name: string, scheme: Scheme): ShownTool {
  const { owner, version, linked } = route;
  const tag = listedTag(scheme, owner.entry, version);
  const { contract } = linked;
  return { name, tool: owner.name, version, contract, tag, ...metadataOf(owner.entry) };
}
