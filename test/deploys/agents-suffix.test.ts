import { runStateCases } from "./agents-cases.js";

runStateCases("suffix");
