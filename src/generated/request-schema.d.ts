// The build compiles request-schema.js from schemas/; see scripts/validators.js.
import type { Validator } from "../syntax/schema.js";

export const validateRequest: Validator;
export const validateRequestList: Validator;

/** The keys that the schema allows. */
export const REQUEST_KEYS: readonly string[];
