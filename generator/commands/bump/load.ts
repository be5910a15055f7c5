import { loadProject } from "../../load/project.js";
import type { Project } from "../../project/model.js";
import { versionEntry } from "../../support/edit/fields.js";
import { replacing } from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import type { Files } from "../../support/files.js";
import { stopOn } from "../../support/problem.js";

/** What bump mends, or what may be waiting for the version that it mints. */
const EXPECTED = new Set(["published-edited", "pin-missing"]);

/**
 * The loader refuses `changes` on a tool's first version, which is where those for an edit of it
 * are written. `overlay` hides them.
 */
export async function loadEdited(root: string): Promise<{ project: Project; overlay: Files }> {
  let loaded = await loadProject(root);
  const found = loaded.problems;
  const overlay: Files = new Map();
  for (const { file, at } of found.filter(({ code }) => code === "change-unmatched")) {
    const source = ToolSource.open(root, file);
    const { value } = versionEntry(source, Number(at?.[1]));
    overlay.set(
      file,
      source.textAfter([replacing(value, `{ ...${value.getText()}, changes: [] }`)]),
    );
  }
  if (overlay.size > 0) loaded = await loadProject(root, overlay);

  const { project } = loaded;
  const isForAnEdit = (file: string): boolean =>
    project.tools.some(
      ({ file: own, versions: [first, second] }) =>
        own === file && (second ? first?.pendingEdit : first?.published),
    );
  const problems = [
    ...found.filter(({ code, file }) => code === "change-unmatched" && !isForAnEdit(file)),
    ...loaded.problems.filter(({ code }) => !EXPECTED.has(code)),
  ];
  stopOn(problems);
  return { project, overlay };
}
