import type { CompiledVersion, Contract } from "../core/catalog.js";
import type { SchemaObject } from "../core/schema-types.js";
import { isAssertion } from "../schema/keywords.js";
import { modernise } from "../schema/modernise.js";
import { schemasReaching, shapeOf, type Shape } from "../schema/view/index.js";
import { readAliases, type Alias } from "./accept/aliases.js";

/** Keywords that still hold once a field has been given a default that its own schema accepts. */
const SAFE_WITH_DEFAULTS = new Set(
  `type properties required additionalProperties minProperties items prefixItems minItems
  maxItems`.split(/\s+/),
);

/** A version's input, with the features that it uses, so that a call pays for no others. */
export class Input {
  readonly shape: Shape;
  readonly accepts: (value: unknown) => boolean;
  readonly aliases: Alias[] | undefined;
  readonly hasDefaults: boolean;
  /** Whether filling in a default may make a valid value invalid, as under `oneOf`. */
  readonly hasRiskyDefaults: boolean;
  /** Whether a valid call may hold fields that an adapter would not know to carry. */
  readonly isOpen: boolean;

  constructor(contract: Contract, compiled: Pick<CompiledVersion, "acceptsInput">) {
    const root = modernise(contract.input);
    this.shape = shapeOf(root);
    this.accepts = (value) => compiled.acceptsInput(value);
    this.aliases = contract.aliases?.length ? readAliases(contract.aliases) : undefined;
    this.hasDefaults = this.shape.defaulted !== null;
    const isRisky = (node: SchemaObject): boolean =>
      this.shape.hasDefaultsIn(node) && mayRefuseDefaults(node);
    this.hasRiskyDefaults = this.hasDefaults && schemasReaching(root, isRisky).has(root);
    this.isOpen = !this.shape.isClosed || this.shape.open !== null;
  }
}

function mayRefuseDefaults(schema: SchemaObject): boolean {
  const assertions = Object.keys(schema).filter(isAssertion);
  const isBareRef = schema.$ref !== undefined && assertions.length === 1;
  return !isBareRef && assertions.some((keyword) => !SAFE_WITH_DEFAULTS.has(keyword));
}
