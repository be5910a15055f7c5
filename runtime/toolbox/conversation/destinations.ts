// How far up its chain a stored call goes: to the top or, in a migration, to its run's new pin.
import {
  Failed,
  linksBetween,
  upgradeArguments,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import type { VersionId } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { own } from "../../core/json.js";
import type { Routes, ToolRoutes } from "../resolve/routes.js";

/** A run's pins, and where those that move go, by their tools' old names. */
export type PinMoves = {
  from: Readonly<Record<string, number>>;
  to: Readonly<Record<string, VersionId>>;
  /** For a pin that this deploy lacks, a version that differs from it in wording alone. */
  readAs?: Readonly<Record<string, number>>;
};

export class Destinations {
  /** With no `moves`, every call goes to the newest version. */
  constructor(
    private readonly routes: Routes,
    private readonly moves: PinMoves | undefined,
  ) {}

  /** Whether the tool's calls are to be rewritten. */
  includes(tool: ToolRoutes): boolean {
    return this.moves === undefined || this.#movedPinOf(tool) !== undefined;
  }

  /** Where the tool's calls go, unless a split sends them elsewhere. */
  of(tool: ToolRoutes): LinkedVersion | undefined {
    if (this.moves === undefined) return [...tool.routes.values()].at(-1)?.linked?.top;
    const pin = this.#movedPinOf(tool);
    return pin && this.routes.find(pin)?.linked;
  }

  upgrade(accepted: ValidCall): ValidCall | Failed {
    if (this.moves === undefined) return upgradeArguments(accepted);
    const { from } = accepted;
    const pin = this.#movedPinOf(this.routes.tools.get(from.tool));
    const target = pin && this.routes.find(pin)?.linked;
    // A call that names a version past the pin has nowhere to go.
    if (target === undefined || !leadsTo(from, target)) return accepted;
    const upgradeTo = (version: LinkedVersion): ValidCall | Failed =>
      upgradeArguments({ ...accepted, args: cloneJson(accepted.args) }, version);
    const upgraded = upgradeTo(target);
    if (upgraded instanceof Failed || upgraded.at === target) return upgraded;
    // A split has sent it to another tool, which has a pin of its own.
    const other = this.#pinOf(upgraded.at.tool);
    return other === undefined || other === upgraded.at ? upgraded : upgradeTo(other);
  }

  /** A tool that the run does not pin follows the one that replaced it. */
  #movedPinOf(tool: ToolRoutes | undefined): VersionId | undefined {
    if (tool === undefined) return undefined;
    const moved = own(this.moves?.to, tool.name);
    if (moved !== undefined || own(this.moves?.from, tool.name) !== undefined) return moved;
    return tool.replacedBy && this.#movedPinOf(this.routes.tools.get(tool.replacedBy.tool));
  }

  #pinOf(tool: string): LinkedVersion | undefined {
    const moved = Object.values(this.moves?.to ?? {}).find((pin) => pin.tool === tool);
    const version = moved?.version ?? own(this.moves?.from, tool);
    return version === undefined ? undefined : this.routes.find({ tool, version })?.linked;
  }
}

function leadsTo(from: LinkedVersion, target: LinkedVersion): boolean {
  return linksBetween(from).some((link) =>
    [link, ...(link.branches ?? [])].some(
      ({ to }) => to === target || (to !== link.to && leadsTo(to, target)),
    ),
  );
}
