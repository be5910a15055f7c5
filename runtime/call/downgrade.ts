import type { Json } from "../json.js";
import type { Path } from "../schema/path.js";
import { isRefusal } from "../signals.js";
import { explain, summarise } from "./explain.js";
import type { Link } from "./link.js";
import { idOf, stepsTaken, type Passage } from "./passage.js";
import { failed, type Failed } from "./result.js";
import { refusePromise, settle } from "./settle.js";
import { shapeOf } from "./shape.js";
import { labelOf, type LinkedVersion } from "./version.js";
import { clip } from "./wording.js";

class UnfitResult extends Error {
  constructor(
    message: string,
    readonly paths: Path[] = [],
  ) {
    super(message);
  }
}

/**
 * Checks a handler's result against `passage.at` and takes it down to the caller's version. Returns
 * that result, as plain JSON where an output is declared, or a `Failed`. Never throws.
 */
export function downgradeResult(passage: Passage, result: unknown): unknown {
  let link: Link | undefined;
  try {
    let version = passage.at;
    let converted = check(version, result);
    for (let given = passage.given; given !== undefined; given = given.earlier) {
      link = given.link;
      version = link.from;
      const returned = link.step.downgrade?.(converted, given.args);
      refusePromise(returned);
      converted = check(version, returned);
    }
    return version === passage.from ? converted : check(passage.from, converted);
  } catch (cause) {
    return resultFailure(passage, cause, link);
  }
}

function check(version: LinkedVersion, result: unknown): unknown {
  const { compiled } = version;
  if (compiled.acceptsOutput === undefined) return result;
  const json = asSent(result);
  if (json !== undefined && compiled.acceptsOutput(json)) return json;
  const unfit = `The result does not fit the output of ${labelOf(version)}.`;
  if (json === undefined) throw new UnfitResult(`${unfit} Nothing was returned.`);
  const faults = explain(shapeOf(version.output ?? {}), json);
  throw new UnfitResult(
    unfit + summarise(faults),
    faults.map(({ path }) => path),
  );
}

/** The result as its reader will get it: a Date as text, NaN as null, no `undefined` fields. */
function asSent(result: unknown): Json | undefined {
  try {
    const settled = settle(result);
    if (settled !== undefined) return settled;
  } catch {
    // A cycle. `JSON.stringify` throws too, and says where it is.
  }
  const text: string | undefined = JSON.stringify(result);
  return text === undefined ? undefined : JSON.parse(text);
}

function resultFailure(passage: Passage, cause: unknown, link: Link | undefined): Failed {
  const reason = isRefusal(cause) ? `: ${clip(cause.message, 500)}` : ".";
  return failed(
    "result_invalid",
    passage.from,
    {
      message: `The tool did run, but its result cannot be returned${reason}`,
      hint: "Do not repeat the call: whatever it does has been done. Report that the result is unavailable.",
    },
    {
      cause,
      paths: cause instanceof UnfitResult ? cause.paths : [],
      steps: stepsTaken(passage),
      failedStep: link && idOf(link),
    },
  );
}
