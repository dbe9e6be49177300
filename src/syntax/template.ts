import type { SourceFile } from "../model/source.js";

export const TEMPLATE_REASON =
  "an unrendered template; render it and pipe the text in: … | resource-lint - --stdin-filename NAME";

/** Whether a file holds Helm, Jinja, Terraform, ERB or `envsubst` markers outside its comments. */
export function isTemplate({ text }: SourceFile): boolean {
  const marker = /\{\{|\{%|%\{|<%[=-]?\s|\$\{ |^[ \t-]*[\w"'/.-]+: +\$\{?\w+\}?[ \t]*,?\r?$/m;
  return /[{<$]/.test(text) && marker.test(text.replace(/(^|[ \t])#.*/gm, ""));
}

/** Whether one value is still a placeholder. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === "string" && /\{\{|\{%|<%|\$\{|^\$\(?[A-Za-z_]/.test(value);
}
