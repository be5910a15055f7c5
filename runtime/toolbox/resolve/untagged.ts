// A call with no tag and no run is assumed to be in the untagged major. A model may also have left
// the tag out, so the call is tried in the other majors that are listed under the same name.
import {
  acceptArguments,
  Failed,
  upgradeArguments,
  type Policy,
  type ValidCall,
} from "../../call/index.js";
import { TypedValue } from "../../call/changes/typed-value.js";
import { cloneJson } from "../../core/json-copy.js";
import { sameJson, type Json } from "../../core/json.js";
import { findUndeclared } from "../../schema/view/index.js";
import type { Address, Doubt } from "./addresses.js";
import type { Directory } from "./directory.js";
import type { Refusals } from "./refusals.js";
import type { Route, ToolRoutes } from "./routes.js";

export class UntaggedResolver {
  constructor(
    private readonly refusals: Refusals,
    private readonly policy: Policy,
  ) {}

  /** `assumed`, unless the call may have been written for another major. */
  route(directory: Directory, address: Address, assumed: Route, args: Json): Route | Failed {
    const { tool, doubt, majors } = address;
    if (doubt === undefined) return assumed;
    const listed = otherListedMajor(directory, address);
    if (directory.scheme === "plain") {
      // Nothing in a plain list tells its callers from those who never saw one.
      return listed ? this.refusals.missingVersion(directory, tool, false) : assumed;
    }
    if (listed === undefined || doubt.rivals.some(({ major }) => major === listed.major)) {
      return this.#unrivalled(directory, assumed, doubt, args);
    }
    if (majors === undefined) {
      return this.#unrivalled(
        directory,
        assumed,
        { ...doubt, rivals: [listed, ...doubt.rivals] },
        args,
      );
    }
    // A rollback within an imported history lists an earlier major, which has no tag either.
    const earlier = majors.get(listed.major) ?? listed;
    const verdict = weighUntagged(
      assumed,
      { rivals: [earlier], heedsOlder: false },
      args,
      this.policy,
    );
    if (verdict?.fit === "differently")
      return this.refusals.twoMeanings(directory, assumed, earlier);
    const isEarlier = verdict !== undefined && (verdict.fit === "only" || !assumed.serving);
    return this.#unrivalled(directory, isEarlier ? earlier : assumed, doubt, args);
  }

  #unrivalled(directory: Directory, assumed: Route, doubt: Doubt, args: Json): Route | Failed {
    const verdict = weighUntagged(assumed, doubt, args, this.policy);
    if (verdict === undefined || verdict.fit === "alike") return assumed;
    if (verdict.fit === "only") return this.refusals.forgottenTag(directory, verdict.rival);
    // A version that is not served refuses the call anyway, and says why.
    return assumed.serving ? this.refusals.twoMeanings(directory, assumed, verdict.rival) : assumed;
  }
}

/** The call fits `rival`: as the `only` one, or beside the assumed major, `alike` or `differently`. */
type Verdict = { fit: "only" | "alike" | "differently"; rival: Route };

type Reading = { route: Route; call: ValidCall };

/** Undefined if no rival has a claim on the call. `args` are not changed. */
function weighUntagged(
  assumed: Route,
  doubt: Doubt,
  args: Json,
  policy: Policy,
): Verdict | undefined {
  if (assumed.linked === undefined) return undefined;
  // A version that takes the call as it is comes before one that needs it repaired.
  for (const tier of policy.lenient ? [{ ...policy, lenient: false }, policy] : [policy]) {
    const readings = doubt.rivals.flatMap((route) => readIn(route, args, tier) ?? []);
    if (readings.length === 0 && tier === policy) return undefined;
    const own = readIn(assumed, args, tier);
    if (own !== undefined) return weigh(own.call, readings, doubt.heedsOlder);
    if (readings.length > 0) return { fit: "only", rival: likeliest(readings) };
  }
  return undefined;
}

function readIn(route: Route, args: Json, policy: Policy): Reading | undefined {
  const version = route.linked;
  if (version === undefined) return undefined;
  const mayFit = version.compiled.acceptsInput(args) || policy.lenient || version.prepared.aliases;
  const call = mayFit ? acceptArguments(version, cloneJson(args), policy) : undefined;
  return call === undefined || call instanceof Failed ? undefined : { route, call };
}

function weigh(own: ValidCall, readings: Reading[], heedsOlder: boolean): Verdict | undefined {
  const verdict = (fit: Verdict["fit"], some: Reading[]): Verdict | undefined =>
    some.length === 0 ? undefined : { fit, rival: likeliest(some) };
  const newer = readings.filter(({ call }) => passesOver(own, call));
  if (newer.length > 0) return verdict("only", newer);

  const fitting = readings.filter(({ call }) => !passesOver(call, own));
  const declared = ({ route }: Reading): string | undefined =>
    heedsOlder ? route.owner.untaggedCalls(route.major) : undefined;
  if (fitting.every((reading) => declared(reading) === "older")) return undefined;

  // A major that declares nothing, and reads the call as an earlier one does, follows that one.
  const meant = meaningOf(own);
  const settled = [meant];
  const differing = fitting.filter((reading) => {
    const meaning = meaningOf(reading.call);
    if (declared(reading) === "older") settled.push(meaning);
    const harmless = declared(reading) === "refused" ? [meant] : settled;
    return !harmless.some((each) => sameJson(each, meaning));
  });
  if (differing.length > 0) return verdict("differently", differing);
  return verdict("alike", fitting.slice(0, 1));
}

/** Whether an open object in `reading` merely lets through a field that `other` declares. */
function passesOver(reading: ValidCall, other: ValidCall): boolean {
  const { shape, isOpen } = reading.from.prepared;
  const undeclared = isOpen ? findUndeclared(shape, reading.sent) : undefined;
  if (undeclared === undefined) return false;
  const here = new TypedValue(shape, reading.sent);
  const there = new TypedValue(other.from.prepared.shape, other.sent);
  return undeclared.some(
    ({ path }) => there.kindOf(path) === "field" && here.kindOf(path) !== "field",
  );
}

/** What a handler of the newest version would get, or `null` if a step refuses the call. */
function meaningOf(call: ValidCall): Json {
  const { uncut } = call.at;
  const upgraded = upgradeArguments(uncut ? { ...call, from: uncut, at: uncut } : call);
  return upgraded instanceof Failed ? null : upgraded.args;
}

/** Of one or more readings: that of the listed major, or else the newest that is served. */
function likeliest(readings: Reading[]): Route {
  const rank = ({ major, owner, serving }: Route): number =>
    major === owner.default?.major ? 2 : serving ? 1 : 0;
  return readings
    .map(({ route }) => route)
    .reduce((best, route) => (rank(route) >= rank(best) ? route : best));
}

const listedByTool = new WeakMap<readonly Route[], Map<ToolRoutes, Route>>();

/** The version that this caller would be listed now, if that is across a break from the assumed ones. */
function otherListedMajor(directory: Directory, { tool, implied }: Address): Route | undefined {
  const offered = directory.offered();
  const byTool = listedByTool.get(offered) ?? new Map(offered.map((route) => [route.owner, route]));
  listedByTool.set(offered, byTool);
  const listed = byTool.get(tool) ?? tool.default;
  return implied.some(({ major }) => major === listed?.major) ? undefined : listed;
}
