// The terms in which a provider tells `import` and `replay` how to read what is stored in its format.
export { approvedIn, reasonFor } from "./approval-reason.js";
export { FRAMEWORK_READERS } from "./frameworks/index.js";
export type { ListShape } from "./list-shape.js";
export { callIn, hasArguments, resultIn } from "./messages.js";
export type {
  Body,
  Change,
  Edit,
  Fields,
  MessageReader,
  Place,
  RecordedResult,
  Reference,
  RepeatedCalls,
  StoredApproval,
  StoredCall,
  StoredMessage,
  StoredRequest,
  Role,
} from "./messages.js";
export { messageIn, readPart } from "./speech.js";
