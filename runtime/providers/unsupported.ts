import { formatPath, type Path } from "../core/path.js";
import { ToolpinError } from "../core/toolpin-error.js";

/** Something that a provider would refuse. `tool` is absent when the whole list is at fault. */
export type Unsupported = {
  tool?: string;
  version?: number;
  /** In the arguments, such as `filter.tags[]`; empty for the tool as a whole. */
  path: string;
  message: string;
  remedy: string;
};

/** Records a fault in the tool being rendered. Rendering goes on, to find the rest. */
export type Report = (path: Path, message: string, remedy: string) => void;

export function reportTo(faults: Unsupported[], owner: { tool: string; version: number }): Report {
  return (at, message, remedy) => {
    const { tool, version } = owner;
    const fault = { tool, version, path: formatPath(at), message, remedy };
    if (!faults.some((known) => describeUnsupported(known) === describeUnsupported(fault))) {
      faults.push(fault);
    }
  };
}

export function describeUnsupported({ tool, version, path, message, remedy }: Unsupported): string {
  const owner = tool === undefined ? "The tool list" : `${tool}@${version}`;
  return `${owner}${path === "" ? "" : `, at ${path}`}: ${message} ${remedy}`;
}

export function unsupportedError(faults: Unsupported[]): ToolpinError {
  return new ToolpinError("unsupported_schema", faults.map(describeUnsupported).join("\n"));
}
