// Tells several `unversioned` versions apart by a call's arguments.
import { acceptArguments, Failed, type LinkedVersion, type Policy } from "../../call/index.js";
import { cloneJson } from "../../core/json-copy.js";
import type { Json } from "../../core/json.js";
import { Matcher } from "../../schema/view/index.js";
import type { Route } from "./routes.js";

type Candidate = { route: Route; version: LinkedVersion };

/**
 * Which of several `unversioned` versions the arguments are in: the only one that they fit or, so
 * that it can explain the mismatch, the nearest. Undefined if they fit more than one, which gen's
 * proof rules out except through repairs, or for later versions under `major`.
 */
export function versionByShape(
  routes: readonly Route[],
  args: Json,
  policy: Policy,
): Route | undefined {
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
