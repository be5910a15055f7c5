import { isJsonObject, type Json } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import type { Path } from "../../core/path.js";
import { refusePromise, settle } from "../../core/plain-json.js";
import { requireSendable, ResultTooLarge, Unsendable } from "../../core/sendable.js";
import { isRefusal } from "../../core/signals.js";
import { clip, listOf, nameOf } from "../../core/text.js";
import { shapeOf } from "../../schema/view/index.js";
import { explain, summarise } from "../explain/explain.js";
import type { Link } from "../link.js";
import { failed, type Failed } from "../result.js";
import { idOf, linksOf, stepsTaken, type ValidCall } from "../valid-call.js";
import { labelOf, type LinkedVersion } from "../version.js";
import { restoreResult, type Downgraded } from "./returning-fields.js";
import { Clash } from "./carry.js";
import { needsReconciling, reconcileResult } from "./reconcile.js";

class UnfitResult extends Error {
  constructor(
    message: string,
    readonly paths: Path[] = [],
  ) {
    super(message);
  }
}

/** The result holds a key that the older version would take for one of its fields. */
export class ResultClash extends UnfitResult {}

/**
 * Checks a handler's result against `validCall.at` and takes it down to the caller's version. Returns
 * that result, as plain JSON where an output is declared, or a `Failed`. Never throws. `content`
 * is what the handler gave to `withContent`, which is only checked.
 */
export function downgradeResult(
  validCall: ValidCall,
  result: unknown,
  limits?: Limits,
  content?: unknown,
): unknown {
  try {
    if (content !== undefined) requireSendable(content, limits);
    const checked = check(validCall.at, result, limits);
    if (validCall.given !== undefined) return runDowngrades(validCall, checked, limits);
    return validCall.at === validCall.from ? checked : check(validCall.from, checked, limits);
  } catch (cause) {
    return resultFailure(validCall, cause);
  }
}

function runDowngrades(validCall: ValidCall, result: unknown, limits: Limits | undefined): unknown {
  let link: Link | undefined;
  try {
    let version = validCall.at;
    let converted = result;
    let last: Downgraded | undefined;
    for (let given = validCall.given; given !== undefined; given = given.earlier) {
      link = given.link;
      version = link.from;
      last = { link, result: converted, later: last };
      const returned = link.step.downgrade?.(converted, given.args);
      refusePromise(returned);
      converted = check(version, reconciled(link, converted, returned, limits), limits);
      if (link.step.returningResults !== undefined)
        converted = restoreResult(last, converted as Json, endOfChain(validCall, link));
    }
    return version === validCall.from ? converted : check(validCall.from, converted, limits);
  } catch (cause) {
    return resultFailure(validCall, cause, link);
  }
}

/** The last version of the chain that `link` is in, before the call left it by a branch. */
function endOfChain(validCall: ValidCall, link: Link): LinkedVersion {
  const { branches, at } = validCall;
  if (branches === undefined) return at;
  const links = linksOf(validCall);
  return links.slice(links.indexOf(link)).find((later) => branches.includes(later))?.from ?? at;
}

function reconciled(
  { results, from }: Link,
  given: unknown,
  returned: unknown,
  limits: Limits | undefined,
): unknown {
  if (results === undefined || !needsReconciling(results)) return returned;
  const input = given as Json;
  const output = requireSendable(returned, limits) ? (returned as Json) : asSent(returned);
  if (!isJsonObject(input) || !isJsonObject(output)) return returned;
  const result = reconcileResult(results, input, output);
  if (!(result instanceof Clash)) return result;
  const names = listOf(result.paths, nameOf, "and");
  throw new ResultClash(
    `The result has ${names}, which its own version does not name as a field, and which clashes with a field of ${labelOf(from)}.`,
    result.paths,
  );
}

function check(version: LinkedVersion, result: unknown, limits: Limits | undefined): unknown {
  const { compiled } = version;
  const isPlain = requireSendable(result, limits);
  if (compiled.acceptsOutput === undefined) return result;
  const json = isPlain ? (result as Json) : asSent(result);
  if (json !== undefined && compiled.acceptsOutput(json)) return json;
  throw unfitResult(version, json);
}

function unfitResult(version: LinkedVersion, json: Json | undefined): UnfitResult {
  const unfit = `The result does not fit the output of ${labelOf(version)}.`;
  if (json === undefined) return new UnfitResult(`${unfit} Nothing was returned.`);
  const faults = explain(version.outputShape ?? shapeOf({}), json);
  return new UnfitResult(
    unfit + summarise(faults),
    faults.map(({ path }) => path),
  );
}

/** The result as its reader will get it: a Date as text, NaN as null, no `undefined` fields. */
function asSent(result: unknown): Json | undefined {
  const settled = settle(result);
  if (settled !== undefined) return settled;
  const text: string | undefined = JSON.stringify(result);
  return text === undefined ? undefined : JSON.parse(text);
}

/** The answer to a call whose handler ran, and whose result cannot be returned because of `cause`. */
export function resultFailure(validCall: ValidCall, cause: unknown, link?: Link): Failed {
  const reason =
    isRefusal(cause) || cause instanceof ResultTooLarge ? `: ${clip(cause.message, 500)}` : ".";
  return failed(
    "result_invalid",
    validCall.from,
    {
      message: `The tool did run, but its result cannot be returned${reason}`,
      hint: "Do not repeat the call: whatever it does has been done. Report that the result is unavailable.",
    },
    {
      cause,
      paths:
        cause instanceof UnfitResult
          ? cause.paths
          : cause instanceof Unsendable
            ? [cause.path]
            : [],
      steps: stepsTaken(validCall),
      failedStep: link && idOf(link),
    },
  );
}
