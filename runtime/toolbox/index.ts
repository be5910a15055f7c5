// What the generator uses of this folder.
export {
  listedTag,
  suffixName,
  untaggedMajors,
  wireName,
  type NamedTool,
} from "./resolve/names.js";
