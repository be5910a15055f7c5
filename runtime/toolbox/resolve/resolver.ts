// Finds the version that a call is in, from its name, its `schema_version`, the run's pins and,
// failing those, its arguments.
import {
  acceptArguments,
  Failed,
  failed,
  readArguments,
  type LinkedVersion,
  type Policy,
} from "../../call/index.js";
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, own, type Json, type JsonObject } from "../../core/json.js";
import { strayArgumentsKey, undoArguments } from "../../providers/index.js";
import { Matcher, possibleParts } from "../../schema/view/index.js";
import type { ToolCall } from "../types.js";
import type { Address, Directory } from "./directory.js";
import type { Refusals } from "./refusals.js";
import type { Route } from "./routes.js";

/** A call with its transport's `Tool-Schema-Version`, which counts only if the call names none. */
export type SentCall = ToolCall & { versionHeader?: string | undefined };

/** A call in a version that is served, with its arguments parsed but not yet checked. */
export type Resolved = { route: Route; version: LinkedVersion; args: Json };

export class VersionResolver {
  constructor(
    private readonly refusals: Refusals,
    private readonly policy: Policy,
  ) {}

  resolve(directory: Directory, call: SentCall): Resolved | Failed {
    const address = directory.find(call.name);
    if (address === undefined) return this.refusals.unknownTool(directory, call.name);
    if (address.readsTag) return this.#resolveTagged(directory, address, call);
    const stated = versionIn(call.schema_version ?? headerOf(call, address));
    const route = this.#route(directory, address, stated, undefined);
    if (route instanceof Failed) return route;
    const version = route.serving;
    if (version === undefined) return this.refusals.closed(directory, route);
    const args = this.#read(address, call, route);
    return args instanceof Failed ? args : { route, version, args };
  }

  /** Under a bare name the arguments come first, since they may say which version they are in. */
  #resolveTagged(directory: Directory, address: Address, call: SentCall): Resolved | Failed {
    const { tool, implied } = address;
    let stated = versionIn(call.schema_version);
    const sole = implied.length === 1 ? implied[0] : undefined;
    const header = versionIn(headerOf(call, address));
    const known = stated ?? header;
    const likely = typeof known === "number" ? tool.routes.get(known) : sole;
    let args = this.#read(address, call, likely);
    if (args instanceof Failed) return args;

    if (isJsonObject(args) && isTagged(directory, address, args, likely)) {
      const { schema_version, ...rest } = args;
      const tag = versionIn(schema_version);
      if (tag !== undefined && stated !== undefined && tag !== stated) {
        const message = "The call and its schema_version argument name different versions.";
        return this.refusals.disagreement(directory, tool, message);
      }
      stated ??= tag;
      args = rest;
    }
    const route = this.#route(directory, address, stated ?? header, args);
    if (route instanceof Failed) return route;
    const version = route.serving;
    return version === undefined
      ? this.refusals.closed(directory, route)
      : { route, version, args };
  }

  #read({ tool, undo }: Address, call: ToolCall, route: Route | undefined): Json | Failed {
    const { arguments: sent } = call;
    const callee = route?.id ?? { tool: tool.name };
    const stray = sent === undefined ? strayArgumentsKey(call) : undefined;
    if (stray !== undefined) return misplacedArguments(callee, stray);
    const args = readArguments(sent, this.policy.limits, callee);
    if (undo === undefined || args instanceof Failed) return args;
    return undoArguments(undo, args, callee, this.policy.limits);
  }

  #route(
    directory: Directory,
    address: Address,
    stated: unknown,
    args: Json | undefined,
  ): Route | Failed {
    const route =
      stated === undefined
        ? this.#impliedRoute(directory, address, args)
        : this.#statedRoute(directory, address, stated);
    if (route instanceof Failed || address.isPinned) return route;
    const pin = directory.pins?.get(address.tool) ?? route;
    return pin === route ? route : this.refusals.notPinned(directory, route, pin);
  }

  #impliedRoute(directory: Directory, address: Address, args: Json = null): Route | Failed {
    const { implied, tool } = address;
    const route = implied.length > 1 ? versionByShape(implied, args, this.policy) : implied[0];
    return route ?? this.refusals.missingVersion(directory, tool, implied.length > 1);
  }

  #statedRoute(directory: Directory, { tool, allowed }: Address, stated: unknown): Route | Failed {
    const route = typeof stated === "number" ? tool.routes.get(stated) : undefined;
    if (route === undefined) return this.refusals.unknownVersion(directory, tool, stated);
    if (allowed === undefined || allowed.includes(route)) return route;
    const pin = directory.pins?.get(tool) ?? route;
    if (pin !== route) return this.refusals.notPinned(directory, route, pin);
    const message = `The call's name means another version than its schema_version, ${route.version}.`;
    return this.refusals.disagreement(directory, tool, message);
  }
}

/** Whether `args` hold a `schema_version` that states their version, and is not the tool's own. */
function isTagged(
  { scheme, pins }: Directory,
  { tool, implied }: Address,
  { schema_version }: JsonObject,
  likely: Route | undefined,
): boolean {
  if (schema_version === undefined) return false;
  if (scheme === "tagged" && pins !== undefined) return true;
  const tag = versionIn(schema_version);
  const named = scheme === "tagged" && typeof tag === "number" ? tool.routes.get(tag) : undefined;
  // Once a later version has renamed the field, that version can be tagged.
  const possible = named ? [named, ...(likely ? [likely] : implied)] : [...tool.routes.values()];
  return !possible.some(ownsTagField);
}

/** A suffix names a version too, and so comes before the header. */
function headerOf({ name, versionHeader }: SentCall, { tool }: Address): string | undefined {
  return versionHeader !== undefined && name === tool.name ? versionHeader : undefined;
}

/** Headers, and some models, give a version as text. `null` is no version. */
function versionIn(stated: unknown): unknown {
  if (typeof stated === "string" && /^\s*\d{1,9}\s*$/.test(stated)) return Number(stated);
  return stated ?? undefined;
}

function misplacedArguments(callee: { tool: string; version?: number }, key: string): Failed {
  return failed("invalid_json", callee, {
    message: `The call has "${key}" but no "arguments", so it was not run.`,
    hint: 'Send { "name": "...", "arguments": { ... } }.',
  });
}

const declaresTag = new WeakMap<Route, boolean>();

/** Whether `schema_version` is one of the version's own arguments, and so cannot be a tag. */
function ownsTagField(route: Route): boolean {
  const owns = declaresTag.get(route) ?? (route.linked ? declaresTagField(route.linked) : false);
  declaresTag.set(route, owns);
  return owns;
}

function declaresTagField(version: LinkedVersion): boolean {
  if (!version.compiled.contract.includes("schema_version")) return false;
  const parts = possibleParts(version.input, version.input);
  return parts.some((part) => own(part.properties, "schema_version") !== undefined);
}

type Candidate = { route: Route; version: LinkedVersion };

/**
 * Which of several `unversioned` versions the arguments are in: the only one that they fit or, so
 * that it can explain the mismatch, the nearest. Undefined if they fit more than one, which gen's
 * proof rules out except through repairs, or for later versions under `major`.
 */
function versionByShape(routes: readonly Route[], args: Json, policy: Policy): Route | undefined {
  const candidates = routes.flatMap((route) =>
    route.linked ? [{ route, version: route.linked }] : [],
  );
  const exact = candidates.filter(({ version }) => version.compiled.acceptsInput(args));
  const fitting =
    exact.length > 0
      ? exact
      : candidates.filter(
          ({ version }) => !(acceptArguments(version, cloneJson(args), policy) instanceof Failed),
        );
  if (fitting.length > 1) return undefined;
  return (fitting[0] ?? nearest(candidates, args))?.route ?? routes.at(-1);
}

/** Prefers a version that is served, then the fewest faults, then the newest. */
function nearest(candidates: Candidate[], args: Json): Candidate | undefined {
  const served = candidates.filter(({ route }) => route.serving !== undefined);
  const weighed = (served.length > 0 ? served : candidates).map((candidate) => {
    const { input, prepared } = candidate.version;
    return { candidate, faults: new Matcher(prepared.shape.root).faults(input, args).length };
  });
  return weighed.toSorted((a, b) => b.faults - a.faults).at(-1)?.candidate;
}
