// The build compiles worker-schema.js from schemas/; see scripts/validators.js.
import type { Validator } from "../syntax/schema.js";

export const validatePool: Validator;
export const validatePoolList: Validator;

/** The keys that the schema allows. */
export const POOL_KEYS: readonly string[];
