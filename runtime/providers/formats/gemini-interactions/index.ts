export { dialect } from "./calls.js";
export { listing } from "./list.js";
export { listShape, messageReader } from "./stored.js";
