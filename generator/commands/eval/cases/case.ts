import type { RecordedCall } from "../../../../runtime/operations/replay/index.js";
import type { ChatMessage } from "../../replay/cases/chat.js";

export type Case = {
  /** The case's own `id`, or else "line 7". */
  id: string;
  line: number;
  messages: ChatMessage[];
  /** Its `arguments` are an object, perhaps with only some fields, or `undefined`. `null` means no call. */
  expect: RecordedCall | null;
  /** The later lines that hold the same case. They are not cases of their own. */
  repeatedAt: number[];
};
