import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { repository, Scratch } from "../support/scratch.js";
import { hoverExampleFiles, hoverExamples } from "./hover-examples.js";

const read = (file) => readFileSync(join(repository, file), "utf8");
const pages = [
  "README.md",
  ...readdirSync(join(repository, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

// These begin by building a project of their own, which test/package/manual.test.ts follows.
const walks = ["docs/tutorial.md", "docs/adopting.md", "docs/proxy.md"];

function exampleProject() {
  const files = ["definitions", "generated"].flatMap((folder) =>
    readdirSync(join(repository, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts"))
      .map((file) => `${folder}/${file}`),
  );
  return Object.fromEntries(files.map((file) => [file, read(file)]));
}

test("every ts block compiles against the example project", async () => {
  const project = new Scratch(exampleProject());
  for (const page of pages) {
    const text = read(page);
    const walkLength = walks.includes(page) ? text.split("The rest of this page is")[0].length : 0;
    for (const { 1: code, index } of text.matchAll(/^```ts\n([^]*?)^```$/gm)) {
      if (index < walkLength) continue;
      const name = `${page.replace(/\W/g, "_")}_line_${text.slice(0, index).split("\n").length}.ts`;
      const shownPath = /^\/\/ (definitions\/\S+\.ts)/.exec(code)?.[1];
      project.write(
        shownPath === undefined ? name : join(dirname(shownPath), name),
        `${code}\nexport {};\n`,
      );
    }
  }
  expect(await project.tsc()).toEqual([]);
});

// A project of its own, so that the manual's blocks cannot lean on the examples' global names.
test("every @example of a doc comment compiles against the example project", async () => {
  const project = new Scratch({ ...exampleProject(), ...hoverExampleFiles() });
  expect(await project.tsc()).toEqual([]);
});

test("the entry file of each subpath has an @example", () => {
  const entries = [...read("package.json").matchAll(/"\.\/([\w-]+)": "\.\/dist\/(\S+)\.js"/g)]
    .filter(([, subpath]) => subpath !== "internal")
    .map(([, , file]) => `${file}.ts`);
  expect(entries).toContain("runtime/integrations/mcp.ts");
  expect(hoverExamples.map(({ file }) => file)).toEqual(expect.arrayContaining(entries));
});

test.each(pages)("%s links only to files and headings that exist", (page) => {
  const anchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const prose = read(page)
    .replace(/^```[^]*?^```$/gm, "")
    .replace(/`[^`\n]*`/g, "");
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
    ([, path, anchor]) => {
      const target = path === "" ? page : join(dirname(page), path);
      return (
        !existsSync(join(repository, target)) ||
        (anchor !== undefined && !anchors(target).includes(anchor))
      );
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
