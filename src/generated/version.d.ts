// The build writes version.js from package.json.
export const VERSION: string;
