import type { JsonObject } from "../json.js";
import type { Path } from "../schema/path.js";
import { isRefusal } from "../signals.js";
import { Clash, findRefused } from "./carry.js";
import { explain, summarise } from "./explain.js";
import type { Link } from "./link.js";
import { idOf, stepsTaken, type Passage } from "./passage.js";
import { follow } from "./places.js";
import { failed, type Failed, type StepId } from "./result.js";
import { labelOf, linksBetween } from "./version.js";
import { clip, listOf, nameOf, showPath } from "./wording.js";

const MOST_DETAILS = 5;

/** What went wrong in a step: a `Clash`, or an error. */
type Blame = { link: Link; cause: unknown; paths?: Path[] };

/**
 * Why an upgrade stopped. `stages` are the arguments in each version reached, from `passage.at` on.
 * The step that made the first invalid one is to blame; if all are valid, the step after them is.
 */
export function upgradeFailure(passage: Passage, stages: JsonObject[], thrown?: unknown): Failed {
  const links = linksBetween(passage.at);
  const blame = findBlame(links, stages, thrown);
  const { link, cause, paths } = blame;
  const { from } = passage;
  const furthest = links[stages.length - 2];
  const last = furthest && links.indexOf(furthest) > links.indexOf(link) ? furthest : link;
  const trace = { steps: stepsTaken({ from, at: last.to }), failedStep: idOf(link) };
  if (cause instanceof Clash) return clashFailure(passage, link, cause, trace);
  if (isRefusal(cause)) {
    const message = `The tool was not run: ${clip(cause.message, 500)}`;
    const hint = "Change the arguments to avoid this, and call again.";
    return failed("schema_migration_failed", from, { message, hint }, { cause, ...trace });
  }
  const message = `A fault on the tool's side kept this call to ${labelOf(from)} from running.`;
  const hint = "The arguments were valid, and sending them again will not help. Report the failure.";
  return failed("adapter_error", from, { message, hint }, { cause, paths, ...trace });
}

function findBlame(links: Link[], stages: JsonObject[], thrown: unknown): Blame {
  for (const [index, link] of links.entries()) {
    const [input, output] = [stages[index], stages[index + 1]];
    if (input === undefined || output === undefined) return { link, cause: thrown };
    try {
      if (!link.to.compiled.acceptsInput(output)) return blameOutput(link, input, output);
    } catch (cause) {
      return { link, cause };
    }
  }
  throw new Error("An upgrade failed although every step succeeded.");
}

function blameOutput(link: Link, input: JsonObject, output: JsonObject): Blame {
  const clash = findRefused(link, input, output);
  if (clash !== undefined) return { link, cause: clash };
  const faults = explain(link.to.prepared.shape, output);
  const message = `The adapter's output does not fit ${labelOf(link.to)}.${summarise(faults)}`;
  return { link, cause: new Error(message), paths: faults.map(({ path }) => path) };
}

function clashFailure(
  { from }: Passage,
  link: Link,
  clash: Clash,
  trace: { steps: StepId[]; failedStep: StepId },
): Failed {
  const earlier = linksBetween(from, link.from);
  const paths = clash.paths
    .slice(0, MOST_DETAILS)
    .map((place) => earlier.reduceRight((path, { declared }) => follow(path, declared.back), place));
  const names = listOf(paths, nameOf, "and");
  return failed(
    "schema_migration_failed",
    from,
    {
      message: `The tool was not run: ${labelOf(from)} does not declare ${names}, which cannot be passed on.`,
      details: paths.map((path) => ({
        path: showPath(path),
        message: `${nameOf(path)} is undeclared, and clashes with ${labelOf(link.to)}.`,
      })),
      hint: `Leave out ${names}, and call again.`,
    },
    { paths, ...trace },
  );
}
