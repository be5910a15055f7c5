import type { Contract } from "../core/catalog.js";
import { formatPath } from "../core/path.js";
import type { SchemaObject } from "../core/schema-types.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { parseAliases, withAliases } from "./schema/aliases.js";
import { withTag } from "./schema/tag.js";
import type { Report } from "./unsupported.js";

/**
 * A contract's input with its aliases and, given a version to `tag` it with, the `schema_version`
 * argument. With no `report`, a tool that cannot be tagged throws `unsupported_schema`.
 */
export function shownInput(contract: Contract, tag?: number, report: Report = raise): SchemaObject {
  const input = withAliases(contract.input, parseAliases(contract.aliases));
  return tag === undefined ? input : withTag(input, tag, report);
}

const raise: Report = (path, message, remedy) => {
  throw new ToolpinError("unsupported_schema", `${formatPath(path)}: ${message} ${remedy}`);
};
