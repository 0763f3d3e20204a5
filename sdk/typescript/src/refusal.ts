/** Every failure, from a call, the stream or the network, as the API's own `Error`. */

import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type Error as ApiError, ErrorSchema, Reason } from "./gen/riverlog/v1/errors_pb.js";

export class Refusal extends Error {
  override readonly name = "Refusal";
  /** The sentence, the field at fault, the limit, and whether a retry can succeed. */
  readonly error: ApiError;

  constructor(error: MessageInitShape<typeof ErrorSchema>, options?: { cause?: unknown }) {
    super(error.message, options);
    this.error = create(ErrorSchema, error);
  }

  /** Stable: branch on it, and translate it. */
  get reason(): Reason {
    return this.error.reason;
  }
}

/** @internal */
export function unavailable(message: string, cause?: unknown): Refusal {
  const error = { code: "UNAVAILABLE", reason: Reason.UNAVAILABLE, message, retryable: true };
  return new Refusal(error, { cause });
}

/** @internal */
export function noSession(message: string): Refusal {
  return new Refusal({ code: "UNAUTHENTICATED", reason: Reason.TOKEN_MISSING, message });
}

/** @internal */
export function invalid(field: string, message: string): Refusal {
  return new Refusal({ code: "INVALID_ARGUMENT", reason: Reason.INVALID_FIELD, field, message });
}

/** @internal */
export const clientClosed = (): Refusal => noSession("The client is closed.");

/**
 * A value that no message can hold is refused here, as it would otherwise pass for a lost request.
 * @internal
 */
export function encode<Schema extends DescMessage>(
  schema: Schema,
  message: MessageInitShape<Schema>,
): Uint8Array {
  try {
    return toBinary(schema, create(schema, message));
  } catch (fault) {
    throw invalid("", `${schema.name} cannot be sent: ${(fault as Error).message}`);
  }
}
