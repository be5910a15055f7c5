import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { judgeCases } from "../schema/verdicts.js";
import { corpusPath } from "./corpus.js";

test("the JSON Schema test suite gets no wrong verdict, as an input or as an output", async () => {
  const groups = readdirSync(corpusPath("json-schema-suite"))
    .flatMap((file) => JSON.parse(readFileSync(corpusPath("json-schema-suite", file), "utf8")))
    .filter(({ schema }) => !/"\$id":|"\$ref":"[^#]/.test(JSON.stringify(schema)));
  expect(groups).toHaveLength(298);
  expect(await judgeCases(groups)).toEqual({ refused: [], wrong: [] });
});
