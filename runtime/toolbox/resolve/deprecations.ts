// Adds to a version's deprecation warning what its caller can use instead.
import type { CallWarning } from "../../call/index.js";
import type { Directory } from "./directory.js";
import type { Route, Routes } from "./routes.js";
import { spelling } from "./wording.js";

type Warning = Readonly<CallWarning>;

export class Deprecations {
  /** A route gets a new warning whenever routing changes, so nothing here goes stale. */
  readonly #worded = new WeakMap<Warning, WeakMap<Directory, Warning>>();

  constructor(private readonly routes: Routes) {}

  /** A run is told of no successor: it is pinned, so a call to one would be refused. */
  tell(directory: Directory, route: Route, warning: Warning | undefined): Warning | undefined {
    if (warning === undefined || directory.pins !== undefined) return warning;
    const byCaller = this.#worded.get(warning) ?? new WeakMap<Directory, Warning>();
    const known = byCaller.get(directory);
    if (known !== undefined) return known;
    const worded = this.#withSuccessor(directory, route, warning);
    this.#worded.set(warning, byCaller.set(directory, worded));
    return worded;
  }

  #withSuccessor(directory: Directory, route: Route, warning: Warning): Warning {
    const next = this.#listedFor(directory, route);
    if (next === undefined) return warning;
    const call = spelling(directory, next);
    const isSameForm = next.owner === route.owner && next.major === route.major;
    if (isSameForm && call === spelling(directory, route)) return warning;
    const message = `${warning.message} List the tools again, and use ${call} as it is listed there.`;
    return Object.freeze({ ...warning, message, successor: directory.nameOf(next) });
  }

  /** What a new list would give this caller for the job that `route` does. */
  #listedFor(directory: Directory, { owner }: Route): Route | undefined {
    const line = [{ successor: owner, from: 0 }, ...this.routes.successorsOf(owner)];
    const listed = directory.offered().filter(({ serving }) => serving !== undefined);
    return line
      .flatMap(({ successor, from }) =>
        listed.filter((each) => each.owner === successor && each.version >= from),
      )
      .at(-1);
  }
}
