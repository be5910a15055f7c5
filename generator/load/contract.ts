import type { Contract } from "../../runtime/core/catalog.js";
import type { VersionDefinition } from "../../runtime/core/define.js";
import { canonicalJson, type JsonObject } from "../../runtime/core/json.js";
import type { SchemaSource } from "../project/model.js";
import type { PublishedVersion } from "../project/published-file.js";
import type { Side } from "../sources/library.js";
import type { Problem } from "../support/problem.js";
import { shownExamples } from "./examples.js";
import { serveSchema, type ServedSchema } from "./schema/serve.js";

export type ReadContract = {
  contract?: Contract;
  /** Each schema's JSON before it is normalised, with the changes that shared schemas carry. */
  exported?: Pick<Contract, "input" | "output">;
  source?: SchemaSource;
  problems: Problem[];
};

/** A watcher meets the same objects again for as long as their source is unchanged. */
const known = new WeakMap<VersionDefinition, { against?: string; read: ReadContract }>();

/**
 * What the model would see of one version as tool.ts has it, or why it has nothing to show.
 * `published` is that version's file or, for a draft, the newest one: where a schema library
 * spells the same thing differently, the file's spelling is kept.
 */
export function readContract(
  definition: VersionDefinition,
  file: string,
  number: number,
  published?: PublishedVersion,
): ReadContract {
  const against = published && canonicalJson([published.hash, published.source]);
  const cached = known.get(definition);
  if (cached !== undefined && cached.against === against) return cached.read;
  const read = readAfresh(definition, file, number, published);
  if (read.contract !== undefined) known.set(definition, { against, read });
  return read;
}

function readAfresh(
  definition: VersionDefinition,
  file: string,
  number: number,
  published: PublishedVersion | undefined,
): ReadContract {
  const { description, verbatim = false } = definition;
  const problems: Problem[] = [];
  const read = (side: Side, written: object): ServedSchema => {
    const served = serveSchema(written, side, {
      verbatim,
      isPublished: published?.version === number,
      earlier: published?.contract[side],
      recorded: published?.source?.[side],
    });
    for (const fault of served.faults) {
      problems.push({
        code: "invalid-schema",
        file,
        at: ["versions", number, side, ...fault.at],
        message: `v${number} ${[side, ...fault.at.filter((key) => key !== "properties")].join(".")}: ${fault.message}`,
        remedy: fault.remedy,
      });
    }
    return served;
  };
  const input = read("input", definition.input);
  const output = definition.output === undefined ? undefined : read("output", definition.output);
  if (problems.length > 0) return { problems };

  const examples = shownExamples(definition);
  const contract: Contract = {
    ...(description !== undefined && { description }),
    input: input.schema,
    ...(output !== undefined && { output: output.schema }),
    ...(examples.length > 0 && { examples }),
  };
  const exported = { input: input.exported, output: output?.exported };
  if (input.library === undefined && output?.library === undefined)
    return { contract, exported, problems };
  const recorded: JsonObject = {
    ...(input.recorded && { input: input.recorded }),
    ...(output?.recorded && { output: output.recorded }),
  };
  const source: SchemaSource = {
    parsesInput: input.needsParsing,
    ...(Object.keys(recorded).length > 0 && { recorded }),
  };
  return { contract, exported, source, problems };
}
