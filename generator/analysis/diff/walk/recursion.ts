// Definitions that refer to each other are reached by countless paths. Each is compared at the first.
import type { Schema, SchemaObject } from "../../../../runtime/core/schema-types.js";
import { isAssertion } from "../../../../runtime/schema/keywords.js";
import { refTarget } from "../../../../runtime/schema/refs.js";
import { visitSchemas } from "../../../../runtime/schema/walk.js";
import { opened, type Shape } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";

/** A part with only these leads to the definition, and asks nothing of its own. */
const WRAPPING = new Set(["$ref", "allOf", "anyOf", "oneOf"]);

export class Recursion {
  /** Comparisons of such definitions' fields. They wait their turn, so that shorter paths go first. */
  readonly queue: (() => void)[] = [];
  readonly #compared = new Set<string>();
  readonly #isMutual: (reference: string) => boolean;

  constructor(private readonly space: Space) {
    this.#isMutual = mutualRecursionTest(space.root);
  }

  /** The mutually recursive definitions among a shape's parts. */
  definitionsIn({ parts }: Shape): Schema[] {
    return parts.flatMap(({ $ref }) =>
      $ref && this.#isMutual($ref) ? [refTarget($ref, this.space.root)] : [],
    );
  }

  /** Whether a pair of such definitions has been compared in this context. From now on, it has. */
  isRepeat(shape: Shape, partners: Shape[], context: string): boolean {
    if (partners.length === 0 || this.definitionsIn(shape).length === 0) return false;
    const ids = [shape, ...partners].map((one) =>
      opened(one)
        .parts.filter((part) =>
          Object.keys(part).some((key) => isAssertion(key) && !WRAPPING.has(key)),
        )
        .map((part) => this.space.id(part)),
    );
    const key = [context, shape.kind, ...ids].join("/");
    const isKnown = this.#compared.has(key);
    this.#compared.add(key);
    return isKnown;
  }
}

/** Tests whether a definition refers to another, which leads back to it. */
export function mutualRecursionTest(root: SchemaObject): (reference: string) => boolean {
  const referred = new Map<string, Set<string>>();
  const verdicts = new Map<string, boolean>();

  function referredBy(reference: string): Set<string> {
    const known = referred.get(reference);
    if (known !== undefined) return known;
    const targets = new Set<string>();
    visitSchemas(refTarget(reference, root), ({ $ref }) => {
      if ($ref !== undefined) targets.add($ref);
    });
    referred.set(reference, targets);
    return targets;
  }

  function leadsBack(reference: string): boolean {
    const reached = new Set(referredBy(reference));
    reached.delete(reference);
    for (const other of reached) {
      for (const next of referredBy(other)) reached.add(next);
      if (reached.has(reference)) return true;
    }
    return false;
  }

  return (reference) => {
    const verdict = verdicts.get(reference) ?? leadsBack(reference);
    verdicts.set(reference, verdict);
    return verdict;
  };
}
