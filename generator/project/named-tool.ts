import { nearMiss } from "../../runtime/call/index.js";
import { inputError } from "../support/problem.js";
import type { Project, Tool } from "./model.js";
import { findTool } from "./steps.js";

/** The tool that a command was given. Throws a `ProblemsError` if there is none of that name. */
export function namedTool(project: Project, name: string): Tool {
  const tool = findTool(project, name);
  if (tool !== undefined) return tool;
  const names = project.tools.map((each) => each.name);
  const nearest = nearMiss(name, names);
  throw inputError({
    code: "unknown-tool",
    file: project.config.definitions,
    message: `There is no tool ${JSON.stringify(name)}.`,
    remedy: nearest
      ? `Did you mean ${nearest}?`
      : "Run the command in the project's root, and give the name in a tool.ts.",
  });
}
