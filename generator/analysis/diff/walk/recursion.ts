// Definitions that refer to each other are reached by countless paths. Each is compared at the first.
import type { Schema } from "../../../../runtime/core/schema-types.js";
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
  readonly #referred = new Map<Schema, Set<Schema>>();
  readonly #isMutual = new Map<Schema, boolean>();

  constructor(private readonly space: Space) {}

  /** The definitions in a shape that refer to another, which leads back to them. */
  definitionsIn({ parts }: Shape): Schema[] {
    return parts
      .flatMap(({ $ref }) => ($ref === undefined ? [] : [refTarget($ref, this.space.root)]))
      .filter((definition) => this.#leadsBack(definition));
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

  #leadsBack(definition: Schema): boolean {
    const known = this.#isMutual.get(definition);
    if (known !== undefined) return known;
    const reached = new Set(this.#referredBy(definition));
    reached.delete(definition);
    for (const other of reached) {
      if (reached.has(definition)) break;
      for (const next of this.#referredBy(other)) reached.add(next);
    }
    this.#isMutual.set(definition, reached.has(definition));
    return reached.has(definition);
  }

  #referredBy(definition: Schema): Set<Schema> {
    const known = this.#referred.get(definition);
    if (known !== undefined) return known;
    const targets = new Set<Schema>();
    visitSchemas(definition, ({ $ref }) => {
      if ($ref !== undefined) targets.add(refTarget($ref, this.space.root));
    });
    this.#referred.set(definition, targets);
    return targets;
  }
}
