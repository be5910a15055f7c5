import type { Format } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { renderTools, type ShownTool } from "../../providers/index.js";
import type { BundleRecord } from "../../store/keys.js";
import { PinnedDirectory, type Directory } from "../resolve/directory.js";
import { wireName } from "../resolve/names.js";
import { bundleIdOf, CHECKPOINT_FORMAT, type Manifest } from "./checkpoint.js";
import type { Pinned } from "./pins.js";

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

  constructor(private readonly everyName: Directory) {}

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

    const shown = pinned.map((route) => shownTool(route, nameOf(route), scheme === "tagged"));
    const { tools, undo } = renderTools<Format>(tool_format, shown, { strict, renderer });
    const names = byTool(nameOf);
    const manifest: Manifest = {
      format: CHECKPOINT_FORMAT,
      renderer,
      tool_format,
      scheme,
      strict,
      pins: byTool((route) => route.version),
      hashes: byTool((route) => route.linked.compiled.hash),
      ...(scheme === "major" && { names }),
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
      directory: new PinnedDirectory(scheme, pins, this.everyName),
      record: { id, pins: manifest.pins, checkpoint: manifest },
    };
  }
}

function shownTool({ owner, version, linked }: Pinned, name: string, tagged: boolean): ShownTool {
  const { title, annotations, _meta } = owner.entry;
  const { contract } = linked;
  return { name, tool: owner.name, version, contract, tagged, title, annotations, _meta };
}
