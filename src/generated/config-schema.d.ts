// The build compiles config-schema.js from schemas/; see scripts/validators.js.
import type { Validator } from "../syntax/schema.js";

export const validateConfig: Validator;
