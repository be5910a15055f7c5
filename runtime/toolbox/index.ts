// What the generator uses of this folder.
export { listedTag, suffixName, untaggedMajors, wireName } from "./resolve/names.js";
export { REACH, type Reach } from "./resolve/reach.js";
export { internalsOf } from "./internals.js";
export { openToolbox } from "./toolbox.js";
export type { ToolboxEvent } from "./events.js";
export type { HandlerCall, Run, Toolbox, ToolboxOptions } from "./types.js";
