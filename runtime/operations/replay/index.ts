// What the generator uses of this folder.
export { findInRecording, type Place, type RecordedCall } from "./find.js";
export { isWaiting, Pairing, type Exchange, type Stray } from "./pairing.js";
export { CallReader, type RecordingOptions } from "./reader.js";
export { rewrite, type Edit, type Reason } from "./rewrite.js";
export { describeFault, checkCall, type Verdict } from "./verdict.js";
export { asWritten } from "./rewrite.js";
