export { dialect } from "./calls.js";
export { listing } from "./list.js";
