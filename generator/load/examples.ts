// A version's examples: which of them the model is shown, and what must hold of them.
import type { VersionDefinition } from "../../runtime/core/define.js";
import { isJsonObject, type Json, type JsonObject } from "../../runtime/core/json.js";
import { formatPath } from "../../runtime/core/path.js";
import { grouped, plural } from "../../runtime/core/text.js";
import { findFaults, type Fault } from "../../runtime/schema/faults.js";
import type { Version } from "../project/model.js";
import type { Problem } from "../support/problem.js";

/** Shown examples are sent with every request. */
const MOST_SHOWN = { examples: 20, characters: 8000 };

export function writtenExamples({ examples = [] }: VersionDefinition): Json[] {
  return JSON.parse(JSON.stringify(examples));
}

/** One that is not an object is left to `findExampleProblems`. */
export function shownExamples(definition: VersionDefinition): JsonObject[] {
  return definition.showExamples ? writtenExamples(definition).filter(isJsonObject) : [];
}

export function findExampleProblems(version: Version, file: string): Problem[] {
  return [...findInvalid(version, file), ...findExcess(version, file)];
}

/** A published version can no longer change, so only a draft is held to the limit. */
function findExcess({ contract, number, published }: Version, file: string): Problem[] {
  const { examples = [] } = contract;
  const { length } = JSON.stringify(examples);
  const fits = examples.length <= MOST_SHOWN.examples && length <= MOST_SHOWN.characters;
  if (fits || published !== undefined) return [];
  return [
    {
      code: "examples-too-large",
      file,
      at: ["versions", number, "examples"],
      message: `v${number} shows ${plural(examples.length, "example")} in ${grouped(length)} characters of JSON. The limits are ${MOST_SHOWN.examples} examples and ${grouped(MOST_SHOWN.characters)} characters.`,
      remedy: "Shorten or remove some, or take out showExamples.",
    },
  ];
}

function findInvalid({ examples, input, number }: Version, file: string): Problem[] {
  return examples.flatMap((example, index): Problem[] => {
    const [fault] = findFaults(input, example, input);
    if (fault === undefined) return [];
    return [
      {
        code: "invalid-example",
        file,
        at: [
          "versions",
          number,
          "examples",
          index,
          ...fault.path.filter((key) => typeof key !== "symbol"),
        ],
        message: `Example ${index + 1} is not a valid v${number} call: ${describeFault(fault)}.`,
        remedy: "Correct the example, or the schema.",
      },
    ];
  });
}

function describeFault({ path, keyword, schema }: Fault): string {
  const field = path.length === 0 ? "it" : JSON.stringify(formatPath(path));
  if (keyword === "required" || keyword === "dependentRequired") return `${field} is missing`;
  if (keyword === "additionalProperties") return `${field} is not declared`;
  return `${field} does not meet ${keyword}: ${JSON.stringify(schema[keyword] ?? false).slice(0, 120)}`;
}
