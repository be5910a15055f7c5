import { expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { outlineOf } from "../../runtime/core/outline.js";
import { libraryParser } from "../../runtime/core/parser.js";

test("an outline ends on a recursive schema, and shows which objects are open", () => {
  const Tree = z.lazy(() => z.looseObject({ kids: z.array(Tree) }));
  const input = z.object({
    tree: Tree,
    get next() {
      return input.optional();
    },
  });
  expect(outlineOf({ input })).toEqual([
    "kids: { kids, ... }",
    "next: { next, tree }",
    "tree: { kids, ... }",
    "{ next, tree }",
  ]);
});

test.each([
  ["refine", (run) => z.object({ a: z.string().refine(run) })],
  ["superRefine", (run) => z.object({ a: z.string() }).superRefine(run)],
  ["transform", (run) => z.object({ a: z.union([z.null(), z.string().transform(run)]) })],
  ["preprocess", (run) => z.object({ a: z.preprocess(run, z.string()) })],
  [
    "codec",
    (run) => z.object({ a: z.codec(z.string(), z.string(), { decode: run, encode: run }) }),
  ],
  ["custom", (run) => z.object({ a: z.string().pipe(z.custom(run)) })],
  ["zod/mini", (run) => mini.object({ a: mini.string().check(mini.refine(run)) })],
])("an async %s runs once", async (kind, schemaOf) => {
  const run = vi.fn(async (value) => value);
  const definition = { name: kind, input: schemaOf(run) };
  const parse = libraryParser(definition, 1, outlineOf(definition));
  expect(await parse({ a: "text" })).toEqual({ value: { a: "text" } });
  expect(run).toHaveBeenCalledOnce();
});
