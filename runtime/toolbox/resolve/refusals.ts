// Why a call never reached its version's schema, and what its sender should do instead.
import { failed, labelOf, nearMiss, type Failed } from "../../call/index.js";
import { listOf, quote } from "../../core/text.js";
import { isServed } from "../../routing/resolve.js";
import type { Directory } from "./directory.js";
import type { Route, Routes, ToolRoutes } from "./routes.js";

/** How to reach `route` through `directory`: `"search_v2"`, or `"search" with schema_version 2`. */
function spelling(directory: Directory, route: Route): string {
  const name = quote(directory.nameOf(route));
  const { scheme, pins } = directory;
  const needsVersion = scheme === "tagged" || (scheme === "plain" && pins === undefined);
  return needsVersion ? `${name} with schema_version ${route.version}` : name;
}

export class Refusals {
  constructor(
    private readonly routes: Routes,
    private readonly everyName: Directory,
  ) {}

  unknownTool(directory: Directory, name: unknown): Failed {
    const known = typeof name === "string" ? this.everyName.find(name)?.tool : undefined;
    if (known !== undefined) return this.#unavailableTool(directory, known);
    const names = directory.offered().map((route) => directory.nameOf(route));
    const nearest = typeof name === "string" ? nearMiss(name, names) : undefined;
    return failed("unknown_tool", undefined, {
      message:
        typeof name === "string"
          ? `There is no tool named ${quote(name)}.`
          : "The call has no name.",
      hint: nearest === undefined ? choose(names) : `Did you mean ${quote(nearest)}?`,
    });
  }

  missingVersion(directory: Directory, tool: ToolRoutes, isAmbiguous: boolean): Failed {
    if (tool.versions.length === 0) return this.#unavailableTool(directory, tool);
    const fields = {
      message: isAmbiguous
        ? `These arguments fit more than one version of ${tool.name}.`
        : `The call does not say which version of ${tool.name} it is for.`,
      hint: `Give the schema_version that the arguments were written for. ${this.#instead(directory, tool)}`,
      supported_versions: tool.supported,
    };
    return failed("missing_schema_version", { tool: tool.name }, fields);
  }

  /** `stated` is not a version that `tool` ever had. */
  unknownVersion(directory: Directory, tool: ToolRoutes, stated: unknown): Failed {
    const version = typeof stated === "number" && Number.isInteger(stated) ? stated : undefined;
    const message =
      version === undefined
        ? "schema_version must be a whole number."
        : `${tool.name} has no version ${version}.`;
    return this.#wrongVersion(directory, tool, version, message);
  }

  /** Two parts of one call, such as its name and its `schema_version`, name different versions. */
  disagreement(directory: Directory, tool: ToolRoutes, message: string): Failed {
    return this.#wrongVersion(directory, tool, undefined, message);
  }

  notPinned(directory: Directory, route: Route, pin: Route): Failed {
    const message = `This run uses ${labelOf(pin.id)}, not v${route.version}.`;
    return this.#wrongVersion(directory, route.owner, route.version, message);
  }

  /** The routing table does not admit calls sent in this version. */
  closed(directory: Directory, route: Route): Failed {
    const { id, owner, row } = route;
    const instead = this.#instead(directory, owner);
    const common = { supported_versions: owner.supported, migration_url: row.migration_url };
    if (!isServed(row.status)) {
      const state = row.status === "shadow" ? "is not available yet" : "is no longer available";
      const successor = row.status === "shadow" ? undefined : this.routes.offeredFor(owner);
      const replaced = successor ? ` Its replacement is ${labelOf(successor.id)}.` : "";
      return failed("unknown_schema_version", id, {
        message: `${labelOf(id)} ${state}.${replaced}`,
        hint: instead,
        replaced_by: successor?.owner === owner ? undefined : successor?.owner.name,
        ...common,
      });
    }
    const isTemporary = row.killed === "temporary";
    return failed("schema_version_killed", id, {
      http_status: isTemporary ? 409 : 410,
      retryable: isTemporary,
      message: `${labelOf(id)} is switched off ${isTemporary ? "for now" : "for good"}, so the call was not run.`,
      hint: `${isTemporary ? "It may return, but do not retry at once." : "Do not retry."} ${instead}`,
      ...common,
    });
  }

  #wrongVersion(
    directory: Directory,
    tool: ToolRoutes,
    version: number | undefined,
    message: string,
  ): Failed {
    const pin = directory.pins?.get(tool);
    return failed(
      "unknown_schema_version",
      { tool: tool.name, version },
      {
        message,
        hint: this.#instead(directory, tool),
        supported_versions: tool.supported.filter((served) => !pin || served === pin.version),
      },
    );
  }

  #unavailableTool(directory: Directory, tool: ToolRoutes): Failed {
    const successors = this.#successors(directory, tool);
    // In a line of replacements, a run may hold one before the last.
    const replacement = successors.find((each) => directory.pins?.has(each)) ?? successors.at(-1);
    const state = directory.pins ? "is not one of this run's tools" : "no longer exists";
    const replaced = replacement ? ` It was replaced by ${replacement.name}.` : "";
    const route = this.#alternative(directory, tool);
    const names = directory.offered().map((offered) => directory.nameOf(offered));
    return failed(
      "unknown_tool",
      { tool: tool.name },
      {
        message: `${tool.name} ${state}.${replaced}`,
        hint: route ? `Call ${spelling(directory, route)}.` : choose(names),
        replaced_by: replacement?.name,
      },
    );
  }

  /** The tools that replace `tool`, except one that the run pins below the replacing version. */
  #successors({ pins }: Directory, tool: ToolRoutes): ToolRoutes[] {
    return this.routes
      .successorsOf(tool)
      .filter(({ successor, from }) => (pins?.get(successor)?.version ?? from) >= from)
      .map(({ successor }) => successor);
  }

  /** The version that does `tool`'s job for this caller now, if any does. */
  #alternative(directory: Directory, tool: ToolRoutes): Route | undefined {
    const { pins } = directory;
    if (pins === undefined) return this.routes.offeredFor(tool);
    const line = [tool, ...this.#successors(directory, tool)];
    return line.map((each) => pins.get(each)).find((pin) => pin?.serving !== undefined);
  }

  #instead(directory: Directory, tool: ToolRoutes): string {
    const route = this.#alternative(directory, tool);
    if (route !== undefined) {
      return `Call ${spelling(directory, route)}, with the arguments of v${route.version}.`;
    }
    const offered = this.routes.offeredFor(tool);
    const newRun = offered ? ` A new run can use ${labelOf(offered.id)}.` : "";
    return `Go on without this tool, or tell the user.${newRun}`;
  }
}

function choose(names: string[]): string {
  return names.length === 0 ? "No tool is available." : `Call ${listOf(names, quote, "or")}.`;
}
