// What toolpin's own integrations may know of a toolbox. None of it is public.
import type { Catalog } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { Routes } from "./resolve/routes.js";

/** An own, enumerable key, so that it survives `{ ...toolbox }`. */
export const INTERNALS: unique symbol = Symbol.for("toolpin.internals");

export type Internals = { readonly catalog: Catalog; readonly routes: Routes };

export function internalsOf(toolbox: object): Internals {
  const internals: Internals | undefined = Reflect.get(toolbox, INTERNALS);
  if (internals !== undefined) return internals;
  const message = "This is no toolbox. Pass what createToolbox returned, or { ...toolbox }.";
  throw new ToolpinError("invalid_options", message);
}
