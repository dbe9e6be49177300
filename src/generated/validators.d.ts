// The build compiles validators.js from schemas/; see scripts/validators.js.
import type { Validator } from "../syntax/schema.js";

export const validatePool: Validator;
export const validatePoolList: Validator;
export const validateRequest: Validator;
export const validateRequestList: Validator;
export const validateConfig: Validator;

/** The keys that the schemas allow. */
export const POOL_KEYS: readonly string[];
export const REQUEST_KEYS: readonly string[];
