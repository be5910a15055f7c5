// surface.txt stands for the code's own lists here: test/surface fails when those two differ.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compareText } from "../../runtime/core/json.js";
import { repository } from "../support/scratch.js";

const read = (file) => readFileSync(join(repository, file), "utf8");
const found = (text, pattern) =>
  [...text.matchAll(pattern)].map(([, code]) => code).toSorted(compareText);
const listedUnder = (heading) =>
  found(
    read("docs/codes.md")
      .split(/^## /m)
      .find((text) => text.startsWith(heading)),
    /^\| \[`(\S+)`\]\(\S+\) +\| \S/gm,
  );

test.each([
  ["Call errors", /^toolpin: ErrorCode = (\S+)/gm],
  ["Call warnings", /^toolpin: WarningCode = (\S+)/gm],
  ["Exceptions", /^toolpin: ToolpinErrorCode = (\S+)/gm],
  ["Sunset blockers", /^toolpin: SunsetReport\S+blockers\[\]\.code = (\S+)/gm],
  ["Problems", /^problem: (\S+)/gm],
])("the index of codes lists exactly the product's %s", (heading, pattern) => {
  expect(listedUnder(heading)).toEqual(found(read("test/surface/surface.txt"), pattern));
});

test("the index of codes lists exactly the HTTP handler's own refusals", () => {
  const source = read("runtime/integrations/http/endpoint.ts");
  expect(listedUnder("HTTP refusals")).toEqual(found(source, /\bproblem\(\d+, "(\w+)"/g));
});
