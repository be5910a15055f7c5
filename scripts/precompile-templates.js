// A plugin for the build. To load Handlebars' compiler and run it took a tenth of a gen after one
// edit, so dist/ gets generator/support/compile-template.ts with its work already done.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import Handlebars from "handlebars";

const FOLDER = "generator/support/templates";
/** The dashboard is HTML, and is compiled with escaping where it is used. */
const NAMES = readdirSync(FOLDER)
  .filter((file) => file !== "dashboard.hbs")
  .toSorted();

function precompiled(file) {
  const source = readFileSync(join(FOLDER, file), "utf8");
  /** @type {any} It is a string, whatever Handlebars' declarations say. */
  const code = Handlebars.precompile(source, { noEscape: true, strict: true });
  return `${JSON.stringify(basename(file, ".hbs"))}: ${code}`;
}

export const precompileTemplates = {
  name: "precompile-templates",
  load: {
    filter: { id: /[\\/]compile-template\.ts$/ },
    handler: () => `
      import Handlebars from "handlebars/dist/handlebars.runtime.min.js";
      const templates = { ${NAMES.map(precompiled).join(",\n")} };
      export const compileTemplate = (name) => Handlebars.template(templates[name]);`,
  },
};
