import { expect, test } from "vitest";
import { z } from "zod";
import { findStallingText, foreignSyntaxIn } from "../../generator/analysis/pattern-faults.js";
import { sampleValues } from "../../generator/analysis/samples/index.js";
import { compilePattern } from "../../runtime/schema/primitives.js";

const MIB = 2 ** 20;
const raw = String.raw;

test.for([
  [raw`^(\w+\s?)*$`, MIB],
  [raw`^(\w+\s?)*$`, 38],
  [raw`^id:(?<part>\p{L}|[a-f]){1,80}$`, 100],
  [raw`^(?=(\d+,?)+$)`, MIB],
  [raw`\s+$`, MIB],
  [raw`^[^@]+@[^@]+\.[^@]+$`, MIB],
  [raw`^.*key=.*;$`, MIB],
  [raw`^\d*\d*\d*\d*$`, 2000],
] as const)("%s stalls within %i characters", ([pattern, longest]) => {
  expect(findStallingText(pattern, longest)?.length).toBeLessThanOrEqual(longest);
});

test.for([
  [raw`^(\w+\s?)*$`, 12],
  [raw`^[^@]+@[^@]+\.[^@]+$`, 254],
  [raw`^[a-z]+(-[a-z]+)*$`, MIB],
  [raw`(a+)+`, MIB],
  [raw`^(?<y>\d{4})-\d{2}$`, MIB],
  [raw`^(["'])\w*\1$`, MIB],
] as const)("%s is safe within %i characters", ([pattern, longest]) => {
  expect(findStallingText(pattern, longest)).toBeUndefined();
});

test("Zod's own patterns raise no alarm", () => {
  const text = z.string();
  const built = [
    z.iso.datetime({ offset: true }),
    z.iso.time(),
    z.uuid(),
    text.endsWith(".json"),
    text.startsWith("a"),
    text.includes("a"),
  ];
  const patterns = [
    ...built.map((schema) => z.toJSONSchema(schema).pattern),
    ...Object.values(z.regexes).flatMap((one) => (one instanceof RegExp ? [one.source] : [])),
    z.regexes.emoji().source,
  ];
  expect(patterns.length).toBeGreaterThan(40);
  expect(patterns.filter((one) => foreignSyntaxIn(one) ?? findStallingText(one, MIB))).toEqual([]);
});

test("a leading .* changes no verdict", () => {
  for (const pattern of [".*a$", ".*?a|^b", ".*", ".*(?<=a)b", ".*^a"])
    for (const text of ["", "a", "ba", "ab", "b\na", "a\n"])
      expect(compilePattern(pattern).test(text)).toBe(new RegExp(pattern, "u").test(text));
});

test.for([
  ["^[^[:space:]]+$", "[:space:]"],
  ["^[_[:^alpha:]-]$", "[:^alpha:]"],
  [raw`\Aa\z`, raw`\A`],
  [raw`^\x{e9}$`, raw`\x`],
  ["^[a-z&&[^b]]$", "&&["],
  ["^a{,5}$", "{,5}"],
  [raw`^\-\\A\n\x41[\b]\{,5}$`, undefined],
  [raw`^\_[\[:a:]$`, undefined],
])("in %s, the foreign syntax is %s", ([pattern, found]) => {
  expect(foreignSyntaxIn(pattern)).toBe(found);
});

test.for([
  raw`^(?<y>\d{4})-\d{2}$`,
  raw`^(?<année>\d{4})-(?<$m>\d{2})$`,
  raw`^(?<q>[ab]{3})-\k<q>$`,
  raw`^(?<y>\d{4})(?<!00)-(?=\d)\w{2}$`,
])("%s gets a sample", (pattern) => {
  const [sample] = sampleValues({ type: "string", pattern });
  expect(sample?.value).toMatch(new RegExp(pattern, "u"));
});
