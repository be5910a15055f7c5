import { expect, test } from "vitest";
import { planHistories } from "../../generator/commands/import/history.js";
import { contractHash } from "../../generator/support/hash.js";

const contract = (description) => ({ description, input: {} });

// A letter is one definition of the tool; lower case marks a pruned version.
test.each([
  ["", "AABA", "ABA"],
  ["AB", "B", ""],
  ["AB", "C", "C"],
  ["AB", "A", "A"],
  ["AB", "BA", "A"],
  ["AB", "CB", "CB"],
  ["ABA", "ABA", ""],
  ["AB", "ABC", "C"],
  ["ABX", "AB", ""],
  ["AXB", "ABC", "C"],
  ["abC", "ABC", ""],
  ["ab", "C", "C"],
])("a project with %j that imports %j gains %j", (past, listed, gained) => {
  const steps = past.split("").map((letter, index) => ({
    number: index + 1,
    version: index + 1,
    contract: contract(letter.toUpperCase()),
    hash: contractHash(contract(letter.toUpperCase())),
    pruned: letter !== letter.toUpperCase(),
  }));
  const tool = {
    name: "t",
    tombstones: steps.filter((step) => step.pruned),
    versions: steps.filter((step) => !step.pruned),
  };
  const lists = listed
    .split("")
    .map((letter) => ({ source: letter, tools: [{ name: "t", contract: contract(letter) }] }));
  const [{ added }] = planHistories(lists, past === "" ? [] : [tool]);
  expect(added.map(({ source, number }) => [source, number])).toEqual(
    gained.split("").map((letter, index) => [letter, past.length + index + 1]),
  );
});
