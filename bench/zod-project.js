import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { emptyProject, repository, toolpin, write } from "./project.js";

const BY_NAME = {
  plain: "",
  refined: '.refine((text) => text.trim() !== "", "Write a headline.")',
};

/** The newest version of the first synthetic tool, written in Zod: as `plain`, and as `refined`. */
export function zodProject() {
  const root = emptyProject();
  symlinkSync(join(repository, "node_modules/zod"), join(root, "node_modules/zod"));
  write(root, "toolpin.config.json", '{ "scheme": "stable" }');
  for (const [name, refinement] of Object.entries(BY_NAME)) {
    const definition = `import { defineTool } from "toolpin";
      import { z } from "zod";
      export default defineTool({
        name: "${name}",
        description: "Open a ticket.",
        input: z.object({
          headline: z.string().min(1).max(200)${refinement},
          details: z.string(),
          priority: z.enum(["low", "medium", "high"]),
          labels: z.array(z.string()).max(10).optional(),
          assignee: z.object({ id: z.int().min(1), team: z.string() }).optional(),
          due_in_hours_0: z.int().min(1).max(720).optional(),
          notify: z.boolean().optional(),
        }),
      });`;
    write(root, `definitions/${name}/tool.ts`, definition);
  }
  toolpin(root, "gen");
  const contents = `export { createToolbox } from "./generated/index.js";
    export { serve } from "toolpin/mcp";
    export { default as plain } from "./definitions/plain/tool.js";
    export { default as refined } from "./definitions/refined/tool.js";`;
  buildSync({
    stdin: { contents, resolveDir: root },
    bundle: true,
    packages: "external",
    format: "esm",
    outfile: join(root, "app.js"),
  });
  return root;
}
