// Under the `stable` scheme, all of a tool's code is in its index.ts.
import type { StepAdapter } from "../adapters/step-adapter.js";
import { bracketed } from "../support/layout.js";

const HEADER = /^\/\/.*\n/;
const IMPORT = /^import [^]*?";\n/gm;
const ADAPTERS_IMPORT = 'import * as adapters from "./adapters.js";\n';
const VALIDATORS_IMPORT = 'import * as validators from "./validators.js";\n';
const EXPORTED = /^export const (\w+)/gm;

type Modules = { entry: string; validators: string; adapters: string | undefined };

/**
 * One module from three that gen has just printed. Users' text is escaped in them, so only gen's
 * own statements start a line. `validators` must declare a constant of that name.
 */
export function joinModules({ entry, validators, adapters }: Modules): string {
  const modules = [
    validators,
    ...(adapters === undefined ? [] : [asLocal(adapters)]),
    entry.replace(ADAPTERS_IMPORT, "").replace(VALIDATORS_IMPORT, ""),
  ];
  const imports = modules.flatMap((text) => text.match(IMPORT) ?? []);
  const bodies = modules.map((text) => text.replace(HEADER, "").replace(IMPORT, "").trim());
  return `${HEADER.exec(entry)?.[0] ?? ""}${imports.join("")}\n${bodies.join("\n\n")}\n`;
}

function asLocal(adapters: string): string {
  const names = [...adapters.matchAll(EXPORTED)].map(([, name]) => name ?? "");
  return `${adapters.replace(EXPORTED, "const $1")}\n${bracketed("const adapters = { ", names, " };")}\n`;
}

/** The adapter, with what it had in the file `from` now in the file `to`. */
export function movedAdapter(adapter: StepAdapter, from: string, to: string): StepAdapter {
  const move = <Place extends { file: string }>(place: Place): Place =>
    place.file === from ? { ...place, file: to } : place;
  const { upgrade, downgrade } = adapter;
  return { ...move(adapter), upgrade: move(upgrade), downgrade: downgrade && move(downgrade) };
}
