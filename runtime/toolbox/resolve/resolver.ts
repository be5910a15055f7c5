// Finds the version that a call is in, from its name, its `schema_version`, the run's pins and,
// failing those, its arguments.
import {
  Failed,
  failed,
  readArguments,
  type CallWarning,
  type LinkedVersion,
  type Policy,
} from "../../call/index.js";
import { isJsonObject, type Json } from "../../core/json.js";
import { strayArgumentsKey, undoArguments } from "../../providers/index.js";
import type { ToolCall } from "../types.js";
import { versionByShape } from "./by-shape.js";
import { Deprecations } from "./deprecations.js";
import type { Address, Directory } from "./directory.js";
import type { Refusals } from "./refusals.js";
import type { Route } from "./routes.js";
import { isTagged, readWithLeadingTag, takeTag, versionIn, type Tagged } from "./tags.js";
import { UntaggedResolver } from "./untagged.js";

/** A call with its transport's `Tool-Schema-Version`, which counts only if the call names none. */
export type SentCall = ToolCall & { versionHeader?: string | undefined };

/** A call in a version that is served, with its arguments parsed but not yet checked. */
export type Resolved = {
  route: Route;
  version: LinkedVersion;
  args: Json;
  /** The deprecation warning that this caller gets, if any. */
  flag: Readonly<CallWarning> | undefined;
};

export class VersionResolver {
  readonly #untagged: UntaggedResolver;
  readonly #deprecations: Deprecations;

  constructor(
    private readonly refusals: Refusals,
    private readonly policy: Policy,
  ) {
    this.#deprecations = new Deprecations(refusals.routes);
    this.#untagged = new UntaggedResolver(refusals, policy);
  }

  resolve(directory: Directory, call: SentCall): Resolved | Failed {
    const address = directory.find(call.name);
    if (address === undefined) return this.refusals.unknownTool(directory, call.name);
    const resolved = this.#resolveAt(directory, address, call);
    // Whatever else is wrong with a call to a removed tool, mending that would not help.
    return "failure" in resolved && address.tool.removed !== undefined
      ? this.refusals.removed(address.tool, resolved.failure.schema_version)
      : resolved;
  }

  #resolveAt(directory: Directory, address: Address, call: SentCall): Resolved | Failed {
    if (address.majors !== undefined) return this.#resolveStable(directory, address, call);
    if (address.readsTag) return this.#resolveTagged(directory, address, call);
    const stated = versionIn(call.schema_version ?? headerOf(call, address));
    const route = this.#route(directory, address, stated, undefined);
    if ("failure" in route) return route;
    const version = route.serving;
    if (version === undefined) return this.refusals.closed(directory, route);
    const args = this.#read(address, call, route);
    return args instanceof Failed
      ? args
      : { route, version, args, flag: this.#deprecations.tell(directory, route, route.flag) };
  }

  /** The tag names a major. A number beside the call may also name a later version within one. */
  #resolveStable(directory: Directory, address: Address, call: SentCall): Resolved | Failed {
    const { tool, formerTags } = address;
    const tagged =
      readWithLeadingTag(address, call.arguments, this.policy.limits) ??
      this.#readAndTakeTag(directory, address, call);
    if ("failure" in tagged) return tagged;
    const { tag, args } = tagged;
    const beside = versionIn(
      call.schema_version ?? (tag === undefined ? call.versionHeader : undefined),
    );

    let route =
      tag === undefined ? undefined : this.#majorRoute(directory, address, tag, formerTags);
    if (beside !== undefined && !(route instanceof Failed)) {
      const stated = this.#majorRoute(directory, address, beside, true);
      const agrees =
        route === undefined || stated instanceof Failed || stated.major === route.major;
      route = agrees ? stated : this.#tagsDisagree(directory, address);
    }
    route ??= address.needsTag
      ? this.refusals.missingVersion(directory, tool, false)
      : this.#impliedRoute(directory, address, args);
    if ("failure" in route) return route;
    const version = route.serving;
    return version === undefined
      ? this.refusals.closed(directory, route)
      : { route, version, args, flag: this.#deprecations.tell(directory, route, route.stableFlag) };
  }

  #readAndTakeTag(directory: Directory, address: Address, call: SentCall): Tagged | Failed {
    const { pin, majors, implied } = address;
    const sent = this.#read(address, call, pin ?? (majors?.size === 1 ? implied[0] : undefined));
    if (sent instanceof Failed) return sent;
    const tagged = takeTag(address, sent) ?? { tag: undefined, args: sent };
    return tagged === "disagree" ? this.#tagsDisagree(directory, address) : tagged;
  }

  /** The version that answers for the major `stated` or, if it `mayBeVersion`, that very version. */
  #majorRoute(
    directory: Directory,
    { tool, majors, pin: own }: Address,
    stated: unknown,
    mayBeVersion: boolean,
  ): Route | Failed {
    if (typeof stated !== "number") return this.refusals.unknownVersion(directory, tool, stated);
    const answering = stated === own?.major ? own : majors?.get(stated);
    if (answering !== undefined) return answering;
    const route = tool.routes.get(stated);
    if (route === undefined || (route.major !== stated && !mayBeVersion)) {
      return this.refusals.unknownVersion(directory, tool, stated);
    }
    const pin = directory.pins?.get(tool) ?? route;
    return pin === route ? route : this.refusals.notPinned(directory, route, pin);
  }

  #tagsDisagree(directory: Directory, { tool }: Address): Failed {
    const message = "The call states its version twice, and the two differ.";
    return this.refusals.disagreement(directory, tool, message);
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

    if (isJsonObject(args) && isTagged(directory, address, args.schema_version, likely)) {
      const { schema_version, ...rest } = args;
      const tag = versionIn(schema_version);
      if (tag !== undefined && stated !== undefined && tag !== stated) {
        const message = "The call and its schema_version argument name different versions.";
        return this.refusals.disagreement(directory, tool, message);
      }
      stated ??= tag;
      args = rest;
    }
    if (address.needsTag && (stated ?? header) === undefined)
      return this.refusals.missingVersion(directory, tool, false);
    const route = this.#route(directory, address, stated ?? header, args);
    if (route instanceof Failed) return route;
    const version = route.serving;
    return version === undefined
      ? this.refusals.closed(directory, route)
      : { route, version, args, flag: this.#deprecations.tell(directory, route, route.flag) };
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
    if (stated === undefined && address.pin !== undefined) return address.pin;
    const route =
      stated === undefined
        ? this.#impliedRoute(directory, address, args)
        : this.#statedRoute(directory, address, stated);
    if ("failure" in route || address.pin !== undefined) return route;
    const pin = directory.pins?.get(address.tool) ?? route;
    return pin === route ? route : this.refusals.notPinned(directory, route, pin);
  }

  #impliedRoute(directory: Directory, address: Address, args: Json = null): Route | Failed {
    const { implied, tool } = address;
    const route = implied.length > 1 ? versionByShape(implied, args, this.policy) : implied[0];
    if (route === undefined)
      return this.refusals.missingVersion(directory, tool, implied.length > 1);
    return address.doubt === undefined
      ? route
      : this.#untagged.route(directory, address, route, args);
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

/** A suffix names a version too, and so comes before the header. */
function headerOf({ name, versionHeader }: SentCall, { tool }: Address): string | undefined {
  return versionHeader !== undefined && name === tool.name ? versionHeader : undefined;
}

function misplacedArguments(callee: { tool: string; version?: number }, key: string): Failed {
  return failed("invalid_json", callee, {
    message: `The call has "${key}" but no "arguments", so it was not run.`,
    hint: 'Send { "name": "...", "arguments": { ... } }.',
  });
}
