// What the generator uses of this folder.
export { suffixName, wireName } from "./resolve/names.js";
