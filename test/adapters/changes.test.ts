import { expect, test } from "vitest";
import {
  backfilled,
  converted,
  dropped,
  renamed,
  renamedValues,
  sameMeaning,
} from "../../runtime/core/changes.js";
import { integer, list, object, oneOf, planOf, text } from "./harness.js";

const v1 = {
  input: object({
    title: text,
    body: text,
    "note?": text,
    level: oneOf("low", "urgent"),
    tags: list(oneOf("a")),
    f: object({ x: text }),
  }),
  output: object({ id: text }),
};
const v2 = {
  input: object({
    title: text,
    details: text,
    level: oneOf("low", "high"),
    tags: list(oneOf("b")),
    f: object({ y: text }),
    n: integer,
    "l?": list(object({ z: text })),
  }),
  output: object({ key: text }),
};
const output = { side: "output" };

// prettier-ignore
test.for([
  [[renamed("bdy", "details")], "rename-source-missing", 'v1 has no "bdy" to rename. Use one of: body, '],
  [[renamed("body", "detail")], "rename-target-missing", 'v2 has no "detail" to rename it to. Use one of: details, '],
  [[renamed("f..x", "f.y")], "rename-source-missing", "Use one of: f.x, "],
  [[renamed("", "details")], "rename-source-missing", "Use one of: "],
  [[renamed("constructor", "details")], "rename-source-missing", 'no "constructor"'],
  [[renamed("id", "key")], "rename-source-missing", 'pass { side: "output" }'],
  [[renamed("title", "title")], "change-unmatched", "renamed to itself"],
  [[renamed("body", "details"), renamed("note", "details")], "change-conflict", '"body" is already renamed to "details"'],
  [[renamed("body", "details"), renamed("body", "f.y")], "change-conflict", "already renamed"],
  [[renamed("body", "details"), dropped("body")], "change-conflict", "both renamed and dropped"],
  [[dropped("note"), dropped("note", { ignore: true })], "change-conflict", "already dropped"],
  [[backfilled("n", 1), backfilled("n", 2)], "change-conflict", "already backfilled"],
  [[dropped("note", { as: 1 })], "change-value-invalid", 'v1 does not allow 1 for "note"'],
  [[dropped("note", { as: "", ignore: true })], "change-conflict", "only one of ignore and as"],
  [[converted("details")], "change-unmatched", 'add renamed(..., "details")'],
  [[converted("title"), converted("title")], "change-conflict", "already converted"],
  [[renamedValues("level", { urgent: "high" }), converted("level")], "change-conflict", "both renamed and converted"],
  [[sameMeaning("title")], "change-unmatched", 'No todo asks whether "title"'],
  [[dropped("nte")], "change-unmatched", "Use one of: note, "],
  [[dropped("title")], "change-unmatched", 'v2 still has "title"'],
  [[backfilled("m", 1)], "change-unmatched", 'v2 has no "m" to backfill'],
  [[backfilled("title", "x")], "change-unmatched", 'v1 always has "title"'],
  [[backfilled("l[].z", "x")], "change-unmatched", 'Backfill "l" whole'],
  [[backfilled("n", "1")], "change-value-invalid", 'v2 does not allow "1" for "n". Use an integer.'],
  [[backfilled("id", 1, output)], "change-value-invalid", "v1's output does not allow 1"],
  [[renamedValues("level", { urgnt: "high" })], "change-unmatched", 'Use one of: "low", "urgent".'],
  [[renamedValues("level", { urgent: "top" })], "change-value-invalid", 'Use one of: "low", "high".'],
  [[renamedValues("level", {})], "change-unmatched", "No values"],
  [[renamedValues("tags", { a: "b" })], "change-unmatched", 'use "tags[]"'],
  [[renamedValues("details", { a: "b" })], "change-unmatched", 'add renamed(..., "details")'],
  [[renamed("body", "f.y", { alias: true })], "alias-invalid", "must sit beside"],
  [[renamed("title", "details", { alias: true })], "alias-invalid", 'v2 has a field "title"'],
  [[renamed("id", "key", { alias: true, ...output })], "alias-invalid", "Only an argument"],
])("%j is refused", async ([changes, code, words]) => {
  const { problems } = await planOf([v1, { ...v2, changes }]);
  const at = ["versions", 2, "changes", changes.length - 1];
  expect(problems).toMatchObject([{ code, file: "definitions/t/tool.ts", at }]);
  expect(`${problems[0].message} ${problems[0].remedy}`).toContain(words);
});

test("every faulty change is reported at once, in order", async () => {
  const changes = [
    dropped("x"),
    renamed("body", "details"),
    renamed("y", "z", output),
    backfilled("n", null),
  ];
  const { problems } = await planOf([v1, { ...v2, changes }]);
  expect(problems.map(({ at }) => at.at(-1))).toEqual([0, 2, 3]);
});

test("the runtime and the fixtures are told what the step does, in canonical paths", async () => {
  const { adapters, problems } = await planOf([
    { input: object({ a: text, f: list(object({ x: text, k: oneOf("p"), "o?": text })) }) },
    {
      input: object({ a: text, g: list(object({ y: text, k: oneOf("q"), n: integer })) }),
      changes: [
        renamed("f", "g"),
        renamed("f[].x", "f[].y"),
        renamedValues("g[].k", { p: "q" }),
        backfilled("f[].n", 1),
        dropped("g[].o", { ignore: true }),
      ],
    },
  ]);
  expect(problems).toEqual([]);
  expect(adapters[0]).toMatchObject({
    renames: [
      { from: "f", to: "g" },
      { from: "f[].x", to: "g[].y" },
    ],
    backfills: [{ path: "g[].n", value: 1 }],
    ignores: ["f[].o"],
    carries: [
      { from: "a", to: "a" },
      { from: "f[].x", to: "g[].y" },
    ],
  });
});
