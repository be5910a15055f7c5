import { readFileSync } from "node:fs";
import { format } from "prettier";
import { expect, test } from "vitest";
import { RULES, type Rule } from "../../generator/analysis/diff/rules.js";

const page = `${import.meta.dirname}/../../docs/compatibility.md`;

test("the manual's rule table is current (vitest -u rewrites it)", async () => {
  const rows = Object.entries<Rule>(RULES).map(
    ([id, { when, input = "", output = "", tool = "" }]) =>
      `| \`${id}\` | ${input} | ${output} | ${tool} | ${when} |`,
  );
  const table = ["| Rule | Input | Output | Tool | When |", "|-|-|-|-|-|", ...rows].join("\n");
  const text = readFileSync(page, "utf8").replace(
    /(<!-- rules.*-->)[^]*(<!-- end of rules -->)/,
    (_, start, end) => `${start}\n\n${table}\n\n${end}`,
  );
  expect(text).toContain(table);
  await expect(await format(text, { parser: "markdown" })).toMatchFileSnapshot(page);
});
