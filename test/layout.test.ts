import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";

const repository = join(import.meta.dirname, "..");

/** For each folder, the folders beside it that it imports from. Lint orders only the top level. */
function importsAmongFolders() {
  const imports = new Map();
  for (const half of ["runtime", "generator"]) {
    const names = readdirSync(join(repository, half), { recursive: true, encoding: "utf8" });
    for (const name of names.filter((each) => each.endsWith(".ts"))) {
      const file = `${half}/${name.replaceAll("\\", "/")}`;
      const source = readFileSync(join(repository, file), "utf8");
      for (const [, specifier] of source.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
        const from = posix.dirname(file).split("/");
        const to = posix.dirname(posix.join(...from, specifier)).split("/");
        const fork = from.findIndex((part, depth) => part !== to[depth]);
        if (fork === -1 || fork === to.length) continue;
        const [importer, imported] = [from, to].map((parts) => parts.slice(0, fork + 1).join("/"));
        imports.set(importer, (imports.get(importer) ?? new Set()).add(imported));
      }
    }
  }
  return imports;
}

test("no folder imports itself through the folders beside it", () => {
  const imports = importsAmongFolders();
  const inCircle = [...imports.keys()].filter((folder) => {
    const reached = new Set(imports.get(folder));
    for (const next of reached) for (const further of imports.get(next) ?? []) reached.add(further);
    return reached.has(folder);
  });
  expect(imports.get("generator")).toEqual(new Set(["runtime"]));
  expect(inCircle).toEqual([]);
});

test("generator/ has no loose files", () => {
  const entries = readdirSync(join(repository, "generator"), { withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile()).map(({ name }) => name)).toEqual([]);
});
