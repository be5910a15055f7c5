import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const histories = join(process.env.TOOLPIN_CORPUS ?? "", "histories");

test.each(readdirSync(histories))(
  "%s: the gate finds nothing but the stubs' todos",
  async (server) => {
    const project = new Scratch();
    const lists = readdirSync(join(histories, server)).filter((name) => name.endsWith(".json"));
    await project.must("import", ...lists.toSorted().map((name) => join(histories, server, name)));
    await project.must("gen");
    const { problems } = JSON.parse(
      (await project.cli("check", "--allow-drafts", "--json")).stdout,
    );
    const tests = Object.keys(project.snapshot("generated")).filter((file) =>
      file.endsWith(".test.ts"),
    );
    console.log(`${server}: ${tests.length} test files, ${problems.length} problems`);
    expect(tests.length).toBeGreaterThan(0);
    expect(problems.filter(({ code }) => code !== "adapter-unfinished")).toEqual([]);
  },
);
