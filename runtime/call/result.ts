import type { VersionId } from "../core/catalog.js";
import type { Path } from "../core/path.js";

/** Each error's `http_status`, and whether the very same call may succeed later. */
const ERRORS = {
  unknown_tool: [404, false],
  not_authorized: [403, false],
  routing_unavailable: [503, true],
  missing_schema_version: [400, false],
  unknown_schema_version: [400, false],
  schema_version_killed: [409, true],
  invalid_json: [400, false],
  arguments_truncated: [400, false],
  arguments_too_large: [413, false],
  schema_mismatch: [400, false],
  schema_migration_failed: [400, false],
  tool_error: [422, false],
  adapter_error: [500, false],
  handler_error: [500, false],
  result_invalid: [500, false],
} as const;

export type ErrorCode = keyof typeof ERRORS;

export type WarningCode =
  "deprecated" | "alias_used" | "repaired" | "backfilled" | "ignored" | "edited";

/** Something that the caller of a successful call should know. */
export type CallWarning = {
  code: WarningCode;
  /** The field that it is about, written like `filter.tags[0].name`. */
  path?: string;
  message: string;
  /** For `deprecated` with no run: the listed name of the tool to call instead, if there is one. */
  successor?: string;
};

/** One field at fault. `path` is empty for the arguments as a whole. */
export type ErrorDetail = { path: string; message: string };

export type CallSuccess<Result = unknown> = {
  ok: true;
  tool: string;
  schema_version: number;
  result: Result;
  warnings?: CallWarning[];
};

/** Safe to show to a model: it is small and holds no exception's text. */
export type CallFailure = {
  ok: false;
  error: ErrorCode;
  http_status: number;
  /** Whether the same call, unchanged, may succeed later. */
  retryable: boolean;
  tool?: string;
  schema_version?: number;
  message: string;
  details?: ErrorDetail[];
  /** What to do next. */
  hint: string;
  supported_versions?: number[];
  /** The tool that took over from `tool`, where that is why the call was refused. */
  replaced_by?: string;
  migration_url?: string;
};

export type CallResult<Result = unknown> = CallSuccess<Result> | CallFailure;

type FailureFields = Pick<CallFailure, "message" | "hint"> &
  Partial<Omit<CallFailure, "ok" | "error">>;

/** `http_status` and `retryable` follow from the code unless given. Undefined fields are left out. */
export function failure(error: ErrorCode, fields: FailureFields): CallFailure {
  const [http_status, retryable] = ERRORS[error];
  const { tool, schema_version, details, supported_versions, replaced_by, migration_url } = fields;
  return {
    ok: false,
    error,
    http_status: fields.http_status ?? http_status,
    retryable: fields.retryable ?? retryable,
    ...(tool !== undefined && { tool }),
    ...(schema_version !== undefined && { schema_version }),
    message: fields.message,
    ...(details !== undefined && { details }),
    hint: fields.hint,
    ...(supported_versions !== undefined && { supported_versions }),
    ...(replaced_by !== undefined && { replaced_by }),
    ...(migration_url !== undefined && { migration_url }),
  };
}

export type StepId = { from: VersionId; to: VersionId };

type Diagnosis = Partial<Pick<Failed, "cause" | "paths" | "steps" | "failedStep">>;

/**
 * How a stage of a call fails. Only `failure` is for the model. Beside arguments or a result, which may
 * have any key, test for it with `instanceof`. Beside toolpin's own objects, the call path tests
 * `"failure" in value`, which saves a walk of the prototypes at each stage.
 */
export class Failed {
  /** What an adapter threw, or an error that says what was wrong with its output or the result. */
  readonly cause: unknown;
  /** The first few fields at fault: in the arguments, an adapter's output or the result. */
  readonly paths: Path[];
  /** The upgrade steps that were run. */
  readonly steps: StepId[];
  /** The step whose `upgrade` or `downgrade` is to blame. */
  readonly failedStep: StepId | undefined;

  constructor(
    readonly failure: CallFailure,
    { cause, paths = [], steps = [], failedStep }: Diagnosis = {},
  ) {
    this.cause = cause;
    this.paths = paths;
    this.steps = steps;
    this.failedStep = failedStep;
  }
}

/** A failure of a call that was sent in `version`, where that is known yet. */
export function failed(
  error: ErrorCode,
  version: { tool: string; version?: number } | undefined,
  fields: FailureFields,
  diagnosis?: Diagnosis,
): Failed {
  const named = { tool: version?.tool, schema_version: version?.version, ...fields };
  return new Failed(failure(error, named), diagnosis);
}
