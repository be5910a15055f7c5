// Which versions a run may hold when it is resumed, and their rendered list.
import { labelOf } from "../../call/index.js";
import type { Format, Scheme, Tag } from "../../core/catalog.js";
import { own, sameJson } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { listOf, quote } from "../../core/text.js";
import { metadataOf } from "../../core/metadata.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { renderTools, type ShownTool } from "../../providers/index.js";
import type { BundleRecord } from "../../store/records.js";
import { OpenDirectory, PinnedDirectory, type Directory } from "../resolve/directory.js";
import { listedTag, wireName } from "../resolve/names.js";
import type { Route, Routes } from "../resolve/routes.js";
import { bundleIdOf, CHECKPOINT_FORMAT, type Manifest } from "./checkpoint.js";
import { byTool, isHeld, summary, type Pinned } from "./start-pins.js";

/**
 * The very contracts that a run was shown, or an error. Nothing is ever substituted. A removed tool
 * never stops a run: where its contract is gone, the run goes on without it.
 */
export function pinsToResume(routes: Routes, { pins, hashes, scheme, tags }: Manifest): Pinned[] {
  const expired: string[] = [];
  const unavailable: string[] = [];
  const pinned = Object.entries(pins).flatMap(([tool, version]) => {
    const route = routes.find({ tool, version });
    if (routes.tools.get(tool)?.removed !== undefined)
      return isHeld(route) && route.linked.compiled.hash === own(hashes, tool) ? [route] : [];
    const label = labelOf({ tool, version });
    const status = route?.row.status;
    if (status === "rejecting" || status === "deleted") expired.push(`${label} is ${status}.`);
    else if (!isHeld(route)) unavailable.push(`This deploy has no ${label}.`);
    else if (route.linked.compiled.hash !== own(hashes, tool)) {
      unavailable.push(`${label} has changed since the run saw it.`);
    } else if (scheme === "stable" && !sameJson(tagOf(scheme, route), own(tags, tool))) {
      unavailable.push(`${label} is listed with another tag than the run saw.`);
    } else if (status === "shadow") unavailable.push(`${label} is in shadow.`);
    return isHeld(route) ? [route] : [];
  });
  if (expired.length > 0) {
    const message = `The run's bundle has expired. ${summary(expired)} Start a new run.`;
    throw new ToolpinError("bundle_expired", message);
  }
  if (unavailable.length > 0) {
    const message = `The run cannot be resumed here. ${summary(unavailable)} Resume it on a deploy that serves what it was shown, or start a new run.`;
    throw new ToolpinError("bundle_unavailable", message);
  }
  return pinned.toSorted(byTool);
}

const MOST_CACHED = 128;

/** How a set of pins is rendered. `names` are those that a resumed run was shown. */
export type Style = Pick<Manifest, "renderer" | "tool_format" | "scheme" | "strict" | "names">;

/** What the runs on one bundle share. */
export type RenderedBundle = {
  readonly id: string;
  readonly manifest: Manifest;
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
  get(pinned: readonly Pinned[], style: Style): Promise<RenderedBundle> {
    const { renderer, tool_format, scheme, strict, names } = style;
    const ids = pinned.map((route) => route.id);
    const key = JSON.stringify([renderer, tool_format, scheme, strict, names, ids]);
    const bundle = this.#cache.get(key) ?? this.#render(pinned, style);
    this.#cache.delete(key);
    this.#cache.set(key, bundle);
    const [oldest = key] = this.#cache.keys();
    if (this.#cache.size > MOST_CACHED) this.#cache.delete(oldest);
    return bundle;
  }

  async #render(pinned: readonly Pinned[], style: Style): Promise<RenderedBundle> {
    const { renderer, tool_format, scheme, strict } = style;
    const nameOf = ({ owner, version }: Pinned): string =>
      own(style.names, owner.name) ?? wireName(scheme, owner.entry, version);
    const byTool = <T>(valueOf: (route: Pinned) => T): Record<string, T> =>
      Object.freeze(Object.fromEntries(pinned.map((route) => [route.owner.name, valueOf(route)])));

    const shown = pinned.map((route) => shownTool(route, nameOf(route), scheme));
    requireDistinctNames(shown);
    const { tools, undo } = renderTools<Format>(tool_format, shown, { strict, renderer });
    const names = byTool(nameOf);
    const tags = Object.fromEntries(shown.flatMap(({ tool, tag }) => (tag ? [[tool, tag]] : [])));
    const manifest: Manifest = {
      format: CHECKPOINT_FORMAT,
      renderer,
      tool_format,
      scheme,
      strict,
      pins: byTool((route) => route.version),
      hashes: byTool((route) => route.linked.compiled.hash),
      ...(scheme === "major" && { names }),
      ...(scheme === "stable" && { tags }),
    };
    const id = await bundleIdOf(manifest);
    const pins = pinned.map((route) => {
      const name = nameOf(route);
      return { route, name, undo: undo.get(name) };
    });
    return {
      id,
      manifest,
      names,
      text: JSON.stringify(tools),
      directory: new PinnedDirectory(
        scheme,
        pins,
        scheme === "stable" ? this.#stableNames : this.everyName,
      ),
      record: { id, pins: manifest.pins, checkpoint: manifest },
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

function tagOf(scheme: Scheme, { owner, version }: Route): Tag | undefined {
  return listedTag(scheme, owner.entry, version);
}

function shownTool(route: Pinned, name: string, scheme: Scheme): ShownTool {
  const { owner, version, linked } = route;
  const tag = tagOf(scheme, route);
  const { contract } = linked;
  return { name, tool: owner.name, version, contract, tag, ...metadataOf(owner.entry) };
}
