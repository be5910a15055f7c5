import { DEFAULT_LIMITS, type Limits, type Policy } from "../call/index.js";
import { CATALOG_FORMAT, FORMATS, SCHEMES, type Catalog } from "../core/catalog.js";
import { own } from "../core/json.js";
import { quote } from "../core/text.js";
import { positive } from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { RENDERER } from "../providers/index.js";
import { parseRouting } from "../routing/table.js";
import type { AnyAuthorize } from "./dispatch/access.js";
import type { MapError } from "./dispatch/exceptions.js";
import type { Rethrow } from "./dispatch/rethrow.js";
import type { Routes } from "./resolve/routes.js";
import type { Style } from "./runs/bundles.js";
import type { StartOptions, ToolboxOptions } from "./types.js";

export function requireCurrent({ catalogFormat }: Catalog): void {
  if (catalogFormat === CATALOG_FORMAT) return;
  throw new ToolpinError(
    "invalid_options",
    "The generated code was written by another release of toolpin. Run toolpin gen.",
  );
}

/** A live row may ask for a handler that only another deploy has. A committed row may not. */
export function requireOwnHandlers({ routing }: Catalog, routes: Routes): void {
  const committed = parseRouting(routing).table;
  const missing = [...routes.tools.values()]
    .flatMap((tool) => [...tool.routes.values()])
    .filter(({ id }) => own(own(committed, id.tool), String(id.version))?.handler === "own")
    .filter(({ row }) => row.status !== "rejecting" && row.status !== "deleted")
    .filter(({ handler }) => handler === undefined)
    .map(({ id }) => `versionHandlers[${quote(id.tool)}][${id.version}]`);
  if (missing.length === 0) return;
  throw new ToolpinError(
    "invalid_options",
    `routing.json says "handler": "own", but createToolbox has no ${missing.join(" or ")}. Add the handler, or remove that field from the row.`,
  );
}

export function policyOf(options: Pick<ToolboxOptions, "lenient" | "limits">): Policy {
  const limit = (name: keyof Limits): number => {
    const { [name]: value = DEFAULT_LIMITS[name] } = options.limits ?? {};
    return positive(`limits.${name}`, value);
  };
  return {
    lenient: options.lenient === true,
    limits: {
      maxBytes: limit("maxBytes"),
      maxDepth: limit("maxDepth"),
      maxResultBytes: limit("maxResultBytes"),
      maxResultDepth: limit("maxResultDepth"),
      maxCalls: limit("maxCalls"),
    },
  };
}

/** An `authorize` that is no function, such as a table of rules, must not pass for none. */
export function authorizeOf({ authorize }: { authorize?: AnyAuthorize }): AnyAuthorize | undefined {
  if (authorize === undefined || typeof authorize === "function") return authorize;
  const message = "authorize must be a function that returns true for a call that may run.";
  throw new ToolpinError("invalid_options", message);
}

export function mapErrorOf({ mapError }: { mapError?: MapError }): MapError | undefined {
  if (mapError === undefined || typeof mapError === "function") return mapError;
  const message = "mapError must be a function that returns a ToolError, or undefined.";
  throw new ToolpinError("invalid_options", message);
}

export function rethrowOf({ rethrow }: { rethrow?: Rethrow }): Rethrow | undefined {
  if (rethrow === undefined || typeof rethrow === "function") return rethrow;
  const message = "rethrow must be a function that returns true for an exception to pass on.";
  throw new ToolpinError("invalid_options", message);
}

export function styleOf(catalog: Catalog, options: StartOptions): Style {
  // An agent's name alone would pass for no options, and get every tool.
  if (typeof options !== "object" || options === null) {
    const message = `The options must be an object such as { agent: "support" }, not ${quote(options)}.`;
    throw new ToolpinError("invalid_options", message);
  }
  const { format = catalog.format, scheme = catalog.scheme, strict = catalog.strict } = options;
  if (options.agent !== undefined && typeof options.agent !== "string") {
    throw new ToolpinError("invalid_options", "agent must be a string.");
  }
  return {
    renderer: RENDERER,
    tool_format: choice("format", format, FORMATS),
    scheme: choice("scheme", scheme, SCHEMES),
    strict: choice("strict", strict, [true, false]),
  };
}

export function choice<T>(option: string, value: unknown, allowed: readonly T[]): T {
  const chosen = allowed.find((member) => member === value);
  if (chosen !== undefined) return chosen;
  const message = `${option} cannot be ${quote(value)}. Use one of: ${allowed.join(", ")}.`;
  throw new ToolpinError("invalid_options", message);
}
