import { expect } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { loadProject } from "../../generator/load/project.js";
import { contractHash } from "../../generator/support/hash.js";
import { refusal } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

export const fileOf = (tool: string) => `definitions/${tool}/tool.ts`;

export async function published(files: Record<string, string>) {
  const project = new Scratch(files);
  await publish(project.root);
  return project;
}

export async function versionsOf(project: Scratch, name: string) {
  const loaded = await loadProject(project.root);
  return loaded.project.tools.find((tool) => tool.name === name)?.versions ?? [];
}

/** Bumps, and checks that the project loads and that each new version is what the edit was. */
export async function bumped(project: Scratch, options = {}) {
  const before = (await loadProject(project.root)).project;
  const outcome = await bump(project.root, options);
  const after = await loadProject(project.root);
  expect(after.problems).toEqual([]);
  for (const { name, versions } of before.tools) {
    const edit = versions.at(-1)?.pendingEdit;
    if (!edit || !outcome.minted.some(({ tool }) => tool === name)) continue;
    const minted = after.project.tools.find((tool) => tool.name === name)?.versions.at(-1);
    expect(minted?.number).toBe(versions.length + 1);
    expect(contractHash({ ...minted!.contract, aliases: edit.aliases })).toBe(contractHash(edit));
  }
  return outcome;
}

/** The problems of a command that must change nothing. */
export async function refused(project: Scratch, work: () => Promise<unknown>) {
  const before = project.snapshot();
  const problems = await refusal(work());
  expect(project.snapshot()).toEqual(before);
  return problems;
}
