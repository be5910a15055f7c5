import type { Contract, Rename } from "../../runtime/core/catalog.js";
import type { VersionDefinition } from "../../runtime/core/define.js";
import { formatPath, parsePath } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { visitSchemas } from "../../runtime/schema/walk.js";
import type { SchemaSource } from "../project/model.js";
import type { PublishedVersion } from "../project/published-file.js";
import type { SchemaFault } from "../sources/non-json.js";
import type { Problem } from "../support/problem.js";
import { checkInputSchema, checkSchema } from "./schema/check.js";
import { normalise } from "./schema/normalise.js";

export type ReadContract = { contract?: Contract; source?: SchemaSource; problems: Problem[] };

/** A watcher meets the same objects again for as long as their source is unchanged. */
const known = new WeakMap<VersionDefinition, ReadContract>();

/** What the model would see of one version as tool.ts has it, or why it has nothing to show. */
export function readContract(
  definition: VersionDefinition,
  file: string,
  number: number,
  published?: PublishedVersion,
): ReadContract {
  const read =
    known.get(definition) ?? readAfresh(definition, file, number, published !== undefined);
  if (read.contract !== undefined) known.set(definition, read);
  return read;
}

function readAfresh(
  definition: VersionDefinition,
  file: string,
  number: number,
  isPublished: boolean,
): ReadContract {
  const { description, input, output, verbatim = false } = definition;
  const problemsOf = (side: string, schema: object, faults: SchemaFault[]): Problem[] =>
    (faults.length === 0 && verbatim ? findCounterIds({ ...schema }) : faults).map((fault) => ({
      code: "invalid-schema",
      file,
      at: ["versions", number, side, ...fault.at],
      message: `v${number} ${[side, ...fault.at.filter((key) => key !== "properties")].join(".")}: ${fault.message}`,
      remedy: fault.remedy,
    }));
  const problems = [
    ...problemsOf("input", input, checkInputSchema(input, isPublished)),
    ...(output === undefined ? [] : problemsOf("output", output, checkSchema(output, isPublished))),
  ];
  if (problems.length > 0) return { problems };

  const served = (schema: object): SchemaObject => {
    // Leaves TypeBox's symbols and every `undefined` behind.
    const plain: SchemaObject = JSON.parse(JSON.stringify(schema));
    return verbatim ? plain : normalise(plain);
  };
  const aliases = aliasesOf(definition);
  const contract: Contract = {
    ...(description !== undefined && { description }),
    input: served(input),
    ...(output !== undefined && { output: served(output) }),
    ...(aliases.length > 0 && { aliases }),
  };
  return { contract, problems };
}

/** The old name sits beside the new one, even where their parent was renamed in the same step. */
function aliasesOf({ changes = [] }: VersionDefinition): Rename[] {
  return changes.flatMap((change): Rename[] => {
    if (change.kind !== "renamed" || !change.alias || change.side !== "input") return [];
    const [from, to] = [parsePath(change.from), parsePath(change.to)];
    if (from === undefined || to === undefined) return [];
    return [{ from: formatPath([...to.slice(0, -1), ...from.slice(-1)]), to: formatPath(to) }];
  });
}

/** Normalising removes these ids; a verbatim schema would carry them into its hash. */
function findCounterIds(schema: SchemaObject): SchemaFault[] {
  const faults: SchemaFault[] = [];
  visitSchemas(schema, (node, at) => {
    if (
      Reflect.get(node, Symbol.for("TypeBox.Hint")) !== "Recursive" ||
      !/^T\d+$/.test(String(node.$id))
    )
      return;
    faults.push({
      at,
      message:
        "Type.Recursive numbers its $id by load order, and a verbatim schema keeps that $id.",
      remedy: 'Name it: Type.Recursive((Self) => ..., { $id: "Node" }).',
    });
  });
  return faults;
}
