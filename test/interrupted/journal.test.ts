// What a person does between the two runs.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { recoverEdits } from "../../generator/support/journal.js";
import { repository, run, Scratch } from "../support/scratch.js";
import { restore } from "./project.js";

const BEFORE = { "a.txt": "a", "b.txt": "b", "old/c.txt": "c" };
const AFTER = { "a.txt": "A", "b.txt": "B", "new/d.txt": "D" };
const SAVE = `import { saveEdits } from "${repository}/dist/generator/support/files.js";
await saveEdits(".", new Map(Object.entries(${JSON.stringify(AFTER)})), ["old/c.txt"]);`;
const RECOVER = `import { recoverEdits } from "${repository}/dist/generator/support/journal.js";
recoverEdits(".");`;

const project = new Scratch();
const preload = new URL("interrupt.js", import.meta.url).href;

async function killed(code: string, at: number) {
  const args = ["--import", preload, "--input-type=module", "-e", code];
  const outcome = await run(process.execPath, args, project.root, { STOP_AT: String(at) });
  expect([0, 128], outcome.output).toContain(outcome.code);
  return outcome.code !== 0;
}

/** The files as a kill at each write leaves them. */
const states: Record<string, string>[] = [];
for (let at = 1; restore(project, BEFORE), await killed(SAVE, at); at++)
  states.push(project.snapshot());
const halfway = states.find((state) => state["a.txt"] === "A" && state["b.txt"] === "b")!;

test("an edit of any one file is kept, and the others are all old or all new", () => {
  expect(states.length).toBeGreaterThan(8);
  for (const state of states) {
    for (const file of Object.keys({ ...BEFORE, ...AFTER }).filter((name) => name in state)) {
      const edit = { [file]: `${state[file]} and mine` };
      restore(project, { ...state, ...edit });
      expect(recoverEdits(project.root)).toEqual([]);
      const base = state[file] === BEFORE[file] ? BEFORE : AFTER;
      expect(project.snapshot()).toEqual({ ...base, ...edit });
    }
  }
});

test("a folder that was made for an undone file is removed", () => {
  for (const state of states) {
    restore(project, state);
    recoverEdits(project.root);
    expect(project.exists("new")).toBe(false);
  }
});

test("recovery can be killed too", async () => {
  const last = states.at(-1)!;
  for (let at = 1; restore(project, last), await killed(RECOVER, at); at++) {
    expect(recoverEdits(project.root)).toEqual([]);
    expect(project.snapshot()).toEqual(BEFORE);
  }
});

test("edits of both a new and an old text stop it, until the remedy is followed", () => {
  const edited = { ...halfway, "a.txt": "A and mine", "b.txt": "b and mine" };
  restore(project, edited);
  const [problem, ...others] = recoverEdits(project.root);
  expect([problem, others]).toMatchObject([{ code: "edit-interrupted", file: "b.txt" }, []]);
  expect(project.snapshot()).toEqual(edited);

  const [staged] = /b\.txt\.\d+\.tmp/.exec(problem.remedy)!;
  project.write(staged, `${project.read(staged)} and mine`);
  renameSync(project.path(staged), project.path("b.txt"));
  expect(recoverEdits(project.root)).toEqual([]);
  expect(project.snapshot()).toEqual({ ...AFTER, "a.txt": "A and mine", "b.txt": "B and mine" });
});

test("the temporary files of a command that is still running are left alone", () => {
  const files = {
    [`.toolpin-staged.${process.ppid}.tmp`]: '[{ "file": "a.txt" }]',
    [`a.txt.${process.ppid}.tmp`]: "A",
  };
  restore(project, files);
  expect(recoverEdits(project.root)).toEqual([]);
  expect(project.snapshot()).toEqual(files);
});
