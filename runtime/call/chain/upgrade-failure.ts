import type { JsonObject } from "../../core/json.js";
import { follow, samePath, type Path } from "../../core/path.js";
import { isRefusal } from "../../core/signals.js";
import { clip, listOf, nameOf, showPath } from "../../core/text.js";
import { explain, summarise } from "../explain/explain.js";
import { cautionAbout } from "../explain/send-instead.js";
import type { Link } from "../link.js";
import { failed, type Failed, type StepId } from "../result.js";
import { idOf, stepsTaken, type ValidCall } from "../valid-call.js";
import { labelOf, linksBetween } from "../version.js";
import { Clash, findRefused } from "./carry.js";

const MOST_DETAILS = 5;

type Outcome = { cause: unknown } | { invalid: JsonObject; returned?: JsonObject };

/** What went wrong in a step: a `Clash`, or an error. */
type Blame = { link: Link; cause: unknown; paths?: Path[] };

/** A step that was begun, with what it was given. */
export type Stage = { link: Link; input: JsonObject; earlier: Stage | undefined };

/**
 * Why an upgrade stopped at `last`, which threw, clashed or made invalid output. Versions on the way
 * are validated only now: the first step that made invalid arguments is the one to blame.
 */
export function upgradeFailure(validCall: ValidCall, last: Stage, outcome: Outcome): Failed {
  const { link, cause, paths } = findBlame(last, outcome);
  const { from } = validCall;
  const trace = { steps: stepsTaken({ ...validCall, at: last.link.to }), failedStep: idOf(link) };
  if (cause instanceof Clash) return clashFailure(validCall, link, cause, trace);
  if (isRefusal(cause)) {
    const message = `The tool was not run: ${clip(cause.message, 500)}`;
    const hint = "Change the arguments to avoid this, and call again.";
    return failed("schema_migration_failed", from, { message, hint }, { cause, ...trace });
  }
  const message = `A fault on the tool's side kept this call to ${labelOf(from)} from running.`;
  const hint =
    "The arguments were valid, and sending them again will not help. Report the failure.";
  return failed("adapter_error", from, { message, hint }, { cause, paths, ...trace });
}

function findBlame(last: Stage, outcome: Outcome): Blame {
  let [stage, ending] = [last, outcome];
  try {
    for (let later = last; later.earlier !== undefined; later = later.earlier) {
      if (later.link.from.compiled.acceptsInput(later.input)) continue;
      [stage, ending] = [later.earlier, { invalid: later.input }];
    }
    if ("cause" in ending) return { link: stage.link, cause: ending.cause };
    return blameOutput(stage.link, stage.input, ending.invalid, ending.returned);
  } catch (cause) {
    // Output that is nested deeply enough to overflow the stack.
    return { link: stage.link, cause };
  }
}

function blameOutput(link: Link, input: JsonObject, output: JsonObject, returned = output): Blame {
  const clash = findRefused(link, input, output, returned);
  if (clash !== undefined) return { link, cause: clash };
  const faults = explain(link.to.prepared.shape, output);
  const message = `The adapter's output does not fit ${labelOf(link.to)}.${summarise(faults)}`;
  return { link, cause: new Error(message), paths: faults.map(({ path }) => path) };
}

function clashFailure(
  { from, branches }: ValidCall,
  link: Link,
  clash: Clash,
  trace: { steps: StepId[]; failedStep: StepId },
): Failed {
  const earlier = linksBetween(from, link.from, branches);
  const paths = clash.paths
    .slice(0, MOST_DETAILS)
    .map((place) =>
      earlier.reduceRight((path, { declared }) => follow(path, declared.back), place),
    );
  const names = listOf(paths, nameOf, "and");
  // Merely leaving out `preview` would turn a dry run into a real one.
  const meant = paths.flatMap((path) => {
    const there = earlier.reduce((place, { declared }) => follow(place, declared.forward), path);
    const source = follow(follow(there, link.declared.forward), link.declared.back);
    if (samePath(source, there)) return [];
    const here = earlier.reduceRight((place, { declared }) => follow(place, declared.back), source);
    const caution = cautionAbout(here, from);
    return [`If ${nameOf(path)} stands for ${nameOf(here)}, send it under that name${caution}. `];
  });
  return failed(
    "schema_migration_failed",
    from,
    {
      message: `The tool was not run: ${labelOf(from)} does not declare ${names}, which cannot be passed on.`,
      details: paths.map((path) => ({
        path: showPath(path),
        message: `${nameOf(path)} is undeclared, and clashes with ${labelOf(link.to)}.`,
      })),
      hint: `${meant.join("")}Leave out ${names}, and call again.`,
    },
    { paths, ...trace },
  );
}
