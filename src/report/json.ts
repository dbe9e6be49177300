/** JSON.stringify leaves these as they are, and a terminal would obey some of them. */
const RAW_CONTROLS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

export function jsonReport(report: object): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(report, undefined, 2).replace(RAW_CONTROLS, escape)}\n`;
}
