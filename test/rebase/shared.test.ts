import { expect, test, vi } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { loadConfig } from "../../generator/load/config.js";
import { Numbering } from "../../generator/commands/rebase/numbering.js";
import { Repo, source, TOOL } from "./repo.js";

vi.setConfig({ testTimeout: 120_000 });

const V1 = { fields: ["title", "body"] };
const SHARED = "definitions/shared.ts";

test.each([true, false])("both sides add to a shared Zod schema (short: %s)", async (short) => {
  const repo = new Repo({ short, library: "zod" });
  const tool = `import { user } from "../shared.js";\n${source([{ fields: ["by: user"] }], repo.style)}`;
  const shared =
    'import { z } from "zod";\n\nexport const user = z.object({\n  id: z.string(),\n});\n';
  const add = (field: string) => async () => {
    repo.edit(SHARED, "});", `  ${field}: z.string().optional(),\n});`);
    await bump(repo.root);
    await publish(repo.root);
    await repo.commit();
  };
  await repo.diverge(
    () => repo.release([V1], { [TOOL]: tool, [SHARED]: shared }),
    add("team"),
    add("mail"),
  );
  await repo.conflict("merge", "main");
  expect((await repo.rebase()).problems).toEqual([]);
  const fields = (await repo.versions()).map(({ input }) =>
    Object.keys(input.properties.by.properties).join(),
  );
  expect(fields).toEqual(["id", "id,team", "id,team,mail"]);
  await repo.passes();
});

test("a short tool keeps their alias, and our draft after our published version", async () => {
  const repo = new Repo({ short: true });
  const theirs = {
    fields: ["title", "details"],
    rest: 'changes: [renamed("body", "details", { alias: true })],',
  };
  await repo.diverge(
    () => repo.release([V1]),
    () => repo.release([theirs]),
    async () => {
      await repo.release([{ fields: ["title", "body", "due?"] }]);
      await repo.release(
        [{ fields: ["name", "body", "due?"], rest: 'changes: [renamed("title", "name")],' }],
        {},
        true,
      );
    },
  );
  await repo.conflict("merge", "main");
  expect((await repo.rebase()).problems).toEqual([]);
  expect((await repo.versions()).slice(2)).toMatchObject([
    { published: { contract: { aliases: [{ from: "body", to: "details" }] } } },
    { changes: [{ from: "title", to: "name" }] },
  ]);
  expect((await repo.fields()).at(-1)).toBe("name details due");
  await repo.passes(true);
});

test("a split into one of our versions follows it, in the source and in its published file", () => {
  const config = loadConfig(new Repo().root);
  const clash = { ours: { name: "ticket", folder: "ticket", versions: [] }, fork: 1, shift: 2 };
  const numbering = new Numbering(config, [clash]);
  const code = (number: number) => `export default { splitsInto: { ticket: ${number}, mail: 2 } };`;
  expect(numbering.text("definitions/old/tool.ts", code(2))).toBe(code(4));
  expect(numbering.text("definitions/old/tool.ts", code(1))).toBe(code(1));
  const entry = {
    contract: {},
    step: { splits_into: [{ tool: "ticket", version: 2 }] },
    records: [],
  };
  expect(numbering.entry(entry).step).toEqual({ splits_into: [{ tool: "ticket", version: 4 }] });
});
