// Finds a project in a commit that has it in another folder, so that a move hides no history.
import { posix } from "node:path";
import { isJsonObject } from "../../../runtime/core/json.js";
import type { Project } from "../../project/model.js";
import { listFolder } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";
import { collecting } from "../../support/problem.js";
import { git, readCommitted, repositoryPrefix } from "./git.js";
import { definitionsAt, historyAt } from "./histories.js";

const PUBLISHED = /(?:^|\/)[^/]+\/published\/v\d+\.json$/;

/** What to read the project from: `commit`, or `commit:folder` if it was somewhere else then. */
export function projectIn({ config, tools }: Project, commit: string): string {
  const { root } = config;
  const here = repositoryPrefix(root);
  const files = git(root, ["ls-tree", "-r", "-z", "--full-tree", "--name-only", commit])
    .toString()
    .split("\0");
  const folders = new Set(
    files.filter((file) => PUBLISHED.test(file)).map((file) => file.replace(PUBLISHED, "") || "."),
  );
  if (folders.has(posix.join(here, definitionsAt(root, commit)))) return commit;

  // A folder that still holds published versions is another project's.
  const vacated = [...folders].filter((folder) => {
    const path = posix.relative(`/${here}`, `/${folder}`) || ".";
    return !listFolder(root, path).some(
      (tool) => listFolder(root, `${path}/${tool}/published`).length > 0,
    );
  });
  const treeOf = (folder: string): string => `${commit}:${folder === "." ? "" : folder}`;
  const candidates = vacated.flatMap((folder) => {
    const home = parentsOf(folder).find(
      (parent) => posix.join(parent, definitionsAt(root, treeOf(parent))) === folder,
    );
    return home === undefined ? [] : treeOf(home);
  });
  const sharedTools = (tree: string): number => {
    const names = [...historyAt(root, tree).entries.values()].map(({ entry }) => entry.tool);
    return tools.filter(({ name }) => names.includes(name)).length;
  };
  const own = config.project.name;
  return (
    candidates.find((tree) => own !== "" && packageName(root, tree) === own) ??
    candidates
      .filter((tree) => sharedTools(tree) > 0)
      .toSorted((a, b) => sharedTools(b) - sharedTools(a))[0] ??
    commit
  );
}

/** Nearest first, up to the repository's root. */
function parentsOf(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === folder ? [] : [parent, ...parentsOf(parent)];
}

function packageName(root: string, tree: string): unknown {
  const text = readCommitted(root, tree, "package.json").get("package.json") ?? "{}";
  const manifest = collecting([], () => parseJson(text, "package.json"));
  return isJsonObject(manifest) ? manifest.name : undefined;
}
