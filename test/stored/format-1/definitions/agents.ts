import { defineAgents } from "toolpin";

export default defineAgents({ clerk: { find_note: 2 } });
