// RFC 6902, as kustomize applies it.
import { isDeepStrictEqual } from "node:util";
import { spanIn, wordAt } from "../../model/word.js";
import { sequenceOf, withValue } from "../../syntax/edit.js";
import { itemsOf, type Node, nodeAt, type Scalar, scalarOf, scalarValue, stringAt, toPlain } from "../../value/node.js";

interface Place {
  readonly path: readonly Scalar[];
  readonly parent: Node;
  readonly value: Node | undefined;
}

/** Where a pointer leads; undefined if what would hold the value is not there. */
function follow(root: Node, pointer: Node | undefined): Place | undefined {
  const text = scalarValue(pointer);
  if (!pointer || typeof text !== "string") return undefined;
  const word = wordAt(text, pointer);
  let place: Place = { path: [], parent: root, value: root };
  for (const { index, 0: written } of text.matchAll(/(?<=\/)[^/]*/g)) {
    const { path, value: parent } = place;
    const at = spanIn(word, index, index + written.length);
    if (parent?.kind === "mapping") {
      const name = written.replaceAll("~1", "/").replaceAll("~0", "~");
      place = { path: [...path, scalarOf(at, name)], parent, value: nodeAt(parent, name) };
    } else if (parent?.kind === "sequence" && /^(-|-?\d+)$/.test(written)) {
      const { length } = parent.items;
      const position = written === "-" ? length : Number(written) + (written.startsWith("-") ? length : 0);
      if (position < 0 || position > length) return undefined;
      place = { path: [...path, scalarOf(at, position)], parent, value: parent.items[position] };
    } else return undefined;
  }
  return place.path.length > 0 ? place : undefined;
}

function add(root: Node | undefined, pointer: Node | undefined, value: Node | undefined): Node | undefined {
  const place = root && follow(root, pointer);
  if (!place || !value) return undefined;
  const { path, parent } = place;
  if (parent.kind === "mapping") return withValue(root, path, value);
  const items = itemsOf(parent).toSpliced(Number(path.at(-1)?.value), 0, value);
  const holder = path.slice(0, -1);
  return withValue(root, holder, sequenceOf(parent, items));
}

/** An object after one operation; undefined if kustomize refuses it. */
export function applyOperation(root: Node, operation: Node): Node | undefined {
  const [pointer, value] = [nodeAt(operation, "path"), nodeAt(operation, "value")];
  const [place, from] = [follow(root, pointer), follow(root, nodeAt(operation, "from"))];
  switch (stringAt(operation, "op") ?? "") {
    case "add":
      return add(root, pointer, value);
    case "replace":
      // Unlike the RFC, kustomize replaces a key that is not there.
      return place && (place.value ?? place.parent.kind === "mapping")
        ? withValue(root, place.path, value ?? scalarOf(operation, null))
        : undefined;
    case "remove":
      return place?.value && withValue(root, place.path, undefined);
    case "copy":
      return add(root, pointer, from?.value);
    case "move":
      return from && add(withValue(root, from.path, undefined), pointer, from.value);
    case "test":
      return place && isDeepStrictEqual(place.value ? toPlain(place.value) : null, value && toPlain(value))
        ? root
        : undefined;
    default:
      return undefined;
  }
}
