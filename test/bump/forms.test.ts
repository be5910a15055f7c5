import { expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { parsePublished, publishedText } from "../../generator/project/published-file.js";
import { ADAPTER, checkCodes, frozen, reworded, ticket, TOOL, V1 } from "../history/project.js";
import { toolSource } from "../support/scratch.js";
import { bumped, published, refused, versionsOf } from "./project.js";

test("a short tool needs no bump, and is left alone", async () => {
  const body = 'description: "Open.", input: Type.Object({}),';
  const project = await published({ [TOOL]: toolSource("ticket", body) });
  project.edit(TOOL, "Open.", "Open it.");
  const before = project.snapshot();
  for (const args of [[], ["ticket"]])
    expect((await project.must("bump", ...args)).stdout).toContain("needs no bump");
  expect(project.snapshot()).toEqual(before);
});

test("a removed tool gets no new version", async () => {
  const project = await published({ [TOOL]: ticket(V1) });
  project.edit(TOOL, "versions:", 'removed: "Use mail.", versions:');
  expect(await refused(project, () => bump(project.root, { tool: "ticket" }))).toMatchObject([
    { code: "tool-removed" },
  ]);
});

test("older versions may be left out, and the newest keeps its own declarations", async () => {
  const v2 = reworded(2, "Open one.")
    .replaceAll("body", "details")
    .replace("examples", 'changes: [renamed("body", "details")], impact: "behavioural", examples');
  const project = await published({ [TOOL]: ticket(V1, v2) });
  project.write(TOOL, ticket(v2.replace("Open one.", "Open it.")));
  expect(await bumped(project)).toMatchObject({ minted: [{ version: 3 }], notes: [] });
  expect(await versionsOf(project, "ticket")).toMatchObject([
    { leftOut: true },
    { changes: [{ kind: "renamed" }], declaredImpact: "behavioural" },
    { changes: [], declaredImpact: undefined },
  ]);
  await publish(project.root);
  expect(await checkCodes(project.root)).toEqual([]);
});

test.each([1, 2])(
  "a breaking step with its own downgrade, in format %i, is not doubted",
  async (format) => {
    const version = (number: number, rest = "") =>
      `${number}: { description: "V${number}.", input: Type.Object({ sum: Type.Integer() }), output: Type.Object({ sum: Type.Integer() }), ${rest} },`;
    const project = await published({
      [TOOL]: ticket(version(1), version(2, 'impact: "breaking"')),
      [ADAPTER]: `export const upgrade = (args) => ({ sum: args.sum * 100 });
export const downgrade = (result) => ({ sum: Math.round(result.sum / 100) });`,
    });
    for (const file of format === 1 ? [frozen(1), frozen(2)] : []) {
      const {
        naming: _naming,
        step: _step,
        ...entry
      } = parsePublished(JSON.parse(project.read(file)), file);
      project.write(file, publishedText(entry));
    }
    project.edit(TOOL, "V2.", "Reworded.");
    const { notes } = await bumped(project);
    expect(notes.map(({ message }) => message).join()).not.toContain("no longer does");
  },
);
