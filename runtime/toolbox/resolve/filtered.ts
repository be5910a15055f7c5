// A server's filter gives one request some of the tools. For that request the others do not exist.
import type { Scheme } from "../../core/catalog.js";
import type { Address, Directory } from "./directory.js";
import type { Route, Routes, ToolRoutes } from "./routes.js";

/** Whether a list may show `tool`. Its calls reach the last tool that replaces it, so that counts too. */
export function isShown(routes: Routes, allowed: ReadonlySet<string>, tool: ToolRoutes): boolean {
  return allowed.has(tool.name) && allowed.has(reachedFrom(routes, tool).name);
}

function reachedFrom(routes: Routes, tool: ToolRoutes): ToolRoutes {
  return routes.successorsOf(tool).at(-1)?.successor ?? tool;
}

export class FilteredDirectory implements Directory {
  readonly scheme: Scheme;
  readonly pins = undefined;

  constructor(
    readonly whole: Directory,
    private readonly routes: Routes,
    private readonly allowed: ReadonlySet<string>,
  ) {
    this.scheme = whole.scheme;
  }

  /** A replaced tool that is no longer listed is only an older name of its successor. */
  hides(name: string): boolean {
    const { whole, routes, allowed } = this;
    const tool = routes.tools.get(name);
    if (tool === undefined || !allowed.has(reachedFrom(routes, tool).name)) return true;
    return !allowed.has(name) && whole.offered().some(({ owner }) => owner === tool);
  }

  find(name: string): Address | undefined {
    const address = this.whole.find(name);
    return address && !this.hides(address.tool.name) ? address : undefined;
  }

  owns(name: string): boolean {
    return this.find(name) !== undefined;
  }

  offered(): readonly Route[] {
    return this.whole.offered().filter(({ owner }) => isShown(this.routes, this.allowed, owner));
  }

  nameOf(route: Route): string {
    return this.whole.nameOf(route);
  }
}
