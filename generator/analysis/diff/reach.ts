import { EACH, type Path } from "../../../runtime/core/path.js";
import {
  fieldNames,
  fieldTerm,
  itemTerm,
  requiredNames,
  restTerm,
  tupleLength,
} from "../prover/children.js";
import type { Shape, Term } from "../prover/shape.js";
import type { Space } from "../prover/space.js";
import type { Descent } from "../samples/values.js";

type Reached = { term: Term; trail: Descent[]; required: boolean };

/** What stands at a path, in the first branch that has it. */
export function reach(
  space: Space,
  term: Term,
  path: Path,
  trail: Descent[] = [],
): Reached | undefined {
  const [segment, ...rest] = path;
  if (segment === undefined) {
    const last = trail.at(-1);
    const required = typeof last?.key !== "string" || requiredNames(last.shape).includes(last.key);
    return { term, trail, required };
  }
  for (const shape of space.shapes(term)) {
    const step = stepInto(space, shape, segment);
    const reached = step && reach(space, step.term, rest, [...trail, { shape, key: step.key }]);
    if (reached !== undefined) return reached;
  }
  return undefined;
}

function stepInto(
  space: Space,
  shape: Shape,
  segment: Path[number],
): { term: Term; key: Descent["key"] } | undefined {
  if (shape.kind === "array" && typeof segment !== "string") {
    const key = segment === EACH ? tupleLength(shape) : segment;
    return { term: itemTerm(shape, key), key };
  }
  if (shape.kind !== "object" || typeof segment === "number") return undefined;
  if (segment === EACH) return { term: restTerm(space, shape), key: "key" };
  return fieldNames(shape).includes(segment)
    ? { term: fieldTerm(space, shape, segment), key: segment }
    : undefined;
}
