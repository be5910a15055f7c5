// What the generator uses of this folder.
export { findInRecording, type Place, type RecordedCall } from "../../toolbox/conversation/find.js";
export {
  isWaiting,
  Pairing,
  type Exchange,
  type Stray,
} from "../../toolbox/conversation/pairing.js";
export { CallReader, type RecordingOptions } from "../../toolbox/conversation/reader.js";
export { withChanges, type Change, type Edit } from "../../toolbox/conversation/edits.js";
export { rewrite, type Reason } from "../../toolbox/conversation/rewrite.js";
export { followNames } from "../../toolbox/conversation/tool-names.js";
export {
  describeFault,
  checkCall,
  faultOf,
  type Verdict,
} from "../../toolbox/conversation/verdict.js";
export { asWritten } from "../../toolbox/conversation/as-written.js";
export type { Found, FoundRequest, RecordedResult } from "../../toolbox/conversation/find.js";
export {
  isFailure,
  possibleResults,
  readStored,
} from "../../toolbox/conversation/stored-result.js";
export { readPart, type Role, type StoredMessage } from "../../providers/stored/index.js";
export { NoNewerForm } from "../../toolbox/conversation/result.js";
export { resultEdits } from "../../toolbox/conversation/result-edits.js";
