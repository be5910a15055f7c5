import { defineAgents } from "toolpin";
import type { Pins } from "../generated/index.js";

export default defineAgents<Pins>({
  research: { search_docs: 3 },
  support: { search_docs: 2, create_ticket: 2, get_order: 2 },
});
