// Building the page. A string only ever becomes a text node, so nothing that a
// command, a file or the model says can be markup.

/** @typedef {Node | string | false | null | undefined} Child */

// Characters that would hide or reorder the text around them. Joiners and variation selectors
// belong to emoji and to some scripts, so they are escaped only in a command or a name.
const hidden = /((?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
const hiddenInLine = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
const hiddenInName = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** @param {string} character */
function escaped(character) {
  const short = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
  return short ?? `\\u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`;
}

/** @param {string} text @param {RegExp} pattern */
function withEscapes(text, pattern) {
  const pieces = text.split(pattern);
  if (pieces.length === 1) return document.createTextNode(text);
  const out = document.createDocumentFragment();
  pieces.forEach((piece, i) => out.append(i % 2 ? h("span.escape", {}, escaped(piece)) : piece));
  return out;
}

/** A command or a file's line, in which every invisible character shows. @param {string} text */
export const exact = (text) => withEscapes(text, hiddenInLine);

/** As exact, for a name, in which a line break shows too. @param {string} text */
export const name = (text) => withEscapes(text, hiddenInName);

/** A name, for where there can be no elements. @param {string} text */
export const printable = (text) => text.replace(new RegExp(hiddenInName, "gu"), escaped);

/** @param {Child[]} children */
const nodes = (children) => children.flatMap((c) => (!c ? [] : typeof c === "string" ? withEscapes(c, hidden) : c));

/**
 * Makes an element.
 * @param {string} selector a tag with its classes, as in "p.small.faint"
 * @param {Record<string, string | boolean | undefined | ((event: Event) => void)>} attributes
 *   a function listens to the event of its name
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value !== false && value !== undefined) element.setAttribute(key, value === true ? "" : value);
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** Replaces what an element holds. @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** A definition list, without the terms that have no value. @param {[string, Child][]} pairs */
export const definitionList = (pairs) =>
  h("dl.terms", {}, ...pairs.flatMap(([term, value]) => (value ? [h("dt", {}, term), h("dd", {}, value)] : [])));

/** @type {WeakMap<Element, {id: string, state: string}>} */
const drawn = new WeakMap();

/**
 * Makes parent show the items. One that has not changed keeps its element, and so its focus and selection.
 * @template {{id: string}} T
 * @param {HTMLElement} parent @param {T[]} items @param {(item: T, old?: Element) => Element} draw
 */
export function sync(parent, items, draw) {
  const old = new Map([...parent.children].map((element) => [drawn.get(element)?.id, element]));
  const wanted = items.map((item) => {
    const before = old.get(item.id);
    const state = JSON.stringify(item);
    const element = before && drawn.get(before)?.state === state ? before : draw(item, before);
    drawn.set(element, { id: item.id, state });
    return element;
  });
  for (const element of old.values()) if (!wanted.includes(element)) element.remove();
  wanted.forEach((element, i) => {
    if (parent.children[i] !== element) parent.insertBefore(element, parent.children[i] ?? null);
  });
}

/**
 * A disclosure whose body is made when it is first opened.
 * @param {string} classes @param {Child[]} summary @param {() => Child[]} body @param {boolean} open
 */
export function disclosure(classes, summary, body, open) {
  const details = h(`details.${classes}`, { open }, h("summary", {}, ...summary));
  function make() {
    if (details.hasAttribute("open") && details.children.length === 1) details.append(h("div.body", {}, ...body()));
  }
  details.addEventListener("toggle", make);
  make();
  return details;
}

/**
 * Sets the options of a select, and keeps its choice.
 * @param {HTMLInputElement} select @param {string[][]} choices each a value and its label
 */
export function setOptions(select, choices) {
  const chosen = select.value;
  const chosenLabel = select.querySelector("option:checked")?.textContent ?? chosen;
  if (chosen && !choices.some(([value]) => value === chosen)) choices = [...choices, [chosen, chosenLabel]];
  const options = choices.map(([id, label]) => ({ id, label }));
  sync(select, options, ({ id, label }) => h("option", { value: id }, printable(label)));
  if (chosen) select.value = chosen;
}

/** Makes a textarea as tall as its text. @param {HTMLElement} area */
export function fit(area) {
  area.style.height = "auto";
  area.style.height = area.scrollHeight ? `${area.scrollHeight + area.offsetHeight - area.clientHeight}px` : "";
}
