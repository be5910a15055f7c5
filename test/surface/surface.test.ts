import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { repository } from "../support/scratch.js";
import { commands, surface } from "./surface.js";

const read = (file) => readFileSync(join(repository, file), "utf8");
const recorded = read("test/surface/surface.txt").trim().split(/\r?\n/);
let current;
beforeAll(async () => {
  current = await surface(recorded);
});

test("nothing public has been removed", () => {
  expect(recorded.filter((line) => !current.includes(line))).toEqual([]);
});

test("whatever is public is recorded in surface.txt, since it can never be removed", () => {
  expect(current.filter((line) => !recorded.includes(line))).toEqual([]);
});

test("the page of commands has every flag", async () => {
  const sections = read("docs/commands.md").split("\n## ");
  for (const command of await commands()) {
    const section = sections.find((text) => text.startsWith(`${command.name()}\n`));
    const flags = command.options.map(({ long }) => long).filter((flag) => flag !== "--json");
    expect(section.match(/--[a-z-]+/g) ?? []).toEqual(expect.arrayContaining(flags));
  }
});
