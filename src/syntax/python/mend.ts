import { STRING } from "./lines.js";

const FORMS = new RegExp(
  [
    String.raw`(?<kept>#.*|${STRING})`,
    String.raw`(?<float>(?<![\w.])\d[\d_]*\.(?![\d_]))`,
    String.raw`(?<bareYield>\byield(?=[ \t]*(?:[\r\n#;)]|$)))`,
    String.raw`(?<bracketed>\bwith(?: |(?=\())(?= *\())`,
    String.raw`(?<classPattern>\bcase [\w.]+\(\)[\w.() |]{0,200}:)`,
    String.raw`(?<blank>\f|\*(?<=, ?\*)(?=\w+ in\b))`,
    String.raw`(?<statement>\b(?:with|import|except)\b|\bcase(?= +(?!as\b)[\w"'([{]))`,
    String.raw`(?<as>\bas\b)`,
    String.raw`(?<decorator>@(?!=))`,
    String.raw`(?<continuation>\\\r\n)`,
  ].join("|"),
  "g",
);

/**
 * Rewrites the Python that @lezer/python 1.1 cannot parse into forms of the same length that it can, so that offsets
 * hold. Values are always read from the file's own text.
 */
export function mend(text: string): string {
  let inWith = false;
  return text.replace(FORMS, (found: string, ...rest: unknown[]) => {
    const form = rest.at(-1) as Record<string, string | undefined>;
    if (form.float) return `0${found.slice(0, -1)}`;
    if (form.bareYield) return "None ";
    if (form.classPattern) return found.replaceAll("()", "  ");
    // A form feed, or the star in `[… for a, *b in c]`.
    if (form.blank) return " ";
    if (form.statement ?? form.bracketed) inWith = found.startsWith("with");
    // The parser loses track of indentation after `with (`, and takes only a plain name after `as`.
    if (form.bracketed) return found === "with" ? "if _" : "with+";
    if (form.as && inWith) return "is";
    // A decorator becomes a statement of its own, which may be any expression; a matrix product stays an operation.
    if (form.decorator) return "+";
    return form.continuation ? " \\\n" : found;
  });
}
