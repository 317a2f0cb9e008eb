// Loaded after survey.js, this makes a survey's HTML say where each element lies and how it is styled, for splitting.
// imgfilter/subpages/styles.py reads the attributes, and names the numbers and flags in the same order.

const EVERYWHERE = [0, 0, Infinity, Infinity];
const SHOWN_INPUTS = /^(button|submit|reset|text|search|email|url|tel|number|date)$/;
const [plainTag, plainSurvey] = [startTag, survey];
const inherited = new Map();
const families = new Map();
const textRange = document.createRange();
let surveyed;

/** A colour as 0xRRGGBB, or null if it is mostly clear or not in sRGB. */
function packed(colour) {
  const [r, g, b, alpha = 1] = colour.startsWith("rgb") ? colour.match(/[\d.]+/g) : [0, 0, 0, 0];
  return alpha < 0.5 ? null : (r << 16) | (g << 8) | b;
}

function visibleBox(rectangle, clip) {
  const [x, y] = surveyed.origin;
  const box = cut([rectangle.left + x, rectangle.top + y, rectangle.right + x, rectangle.bottom + y], clip);
  return areaOf(box) ? box.map(Math.round) : [0, 0, 0, 0];
}

/** The words that a control or a ruby annotation shows, which the cleaner would not read. */
function shownWords(element, name) {
  if (name === "select") return [...(element.size > 1 ? element : element.selectedOptions)].map((one) => one.label).join(" ");
  if (name === "rt") return element.textContent;
  return name === "textarea" || (name === "input" && SHOWN_INPUTS.test(element.type)) ? element.value : "";
}

/** The length, white space aside, and the box of each of the element's own text nodes. */
function textBoxes(element, clip) {
  const numbers = [];
  for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) {
    const length = node.nodeType === Node.TEXT_NODE && node.data.replace(/\s+/g, "").length;
    if (!length) continue;
    textRange.selectNodeContents(node);
    numbers.push(length, ...visibleBox(textRange.getBoundingClientRect(), clip));
  }
  return numbers.join(" ");
}

survey = (settings) => plainSurvey((surveyed = settings));

startTag = (element, name, extra = "") => {
  if (UNREAD.test(name) || name === "base") return plainTag(element, name, extra);
  const style = getComputedStyle(element);
  const { display, position, backgroundImage } = style;
  const page = { clip: surveyed.view ?? EVERYWHERE, background: 0xffffff };
  const parent = inherited.get(element.parentElement ?? element.parentNode?.host) ?? page;
  const isLoose = position === "absolute" || position === "fixed";
  const isFolded = element.parentElement?.matches("details:not([open])") && name !== "summary";
  const clip = isFolded ? NOWHERE : (isLoose && parent.clip !== NOWHERE ? (inherited.get(element.offsetParent) ?? page) : parent).clip;
  const box = visibleBox(element.getBoundingClientRect(), clip);
  const fill = packed(style.backgroundColor);
  const clips = style.overflow !== "visible" && !/^(inline|contents)$/.test(display) && !/^(html|body)$/.test(name);
  const own = { clip: clips ? box : clip, background: fill ?? parent.background };
  inherited.set(element, own);

  const isInitial = style.float !== "none" && element.childNodes.length === 1 && /^\W?\p{L}$/u.test(element.textContent);
  const isBlock = !INLINE.test(display) && !isInitial; // a drop cap stays in its word
  const flags = [
    isBlock,
    display.startsWith("inline-"),
    style.whiteSpaceCollapse !== "collapse",
    display === "list-item" && style.listStyleType !== "none",
    style.fontStyle !== "normal",
    style.borderTopWidth !== "0px",
    style.borderBottomWidth !== "0px",
    own.background !== parent.background || backgroundImage !== "none",
    backgroundImage !== "none" && /cover|contain/.test(style.backgroundSize),
    isLoose || style.float !== "none",
    parseFloat(style.textIndent) < -900,
  ].reduce((bits, flag, at) => bits | (flag << at), 0);
  if (!families.has(style.fontFamily)) families.set(style.fontFamily, families.size);
  const font = [Math.round(parseFloat(style.fontSize)) || 0, parseInt(style.fontWeight) || 0, families.get(style.fontFamily)];
  const computed = ` ${surveyed.attribute}-style="${[...box, ...font, packed(style.color) ?? 0, own.background, flags].join(" ")}"`;

  // The style as applied takes the place of the stated one, by which the cleaner would judge boxes and visibility.
  const texts = ` ${surveyed.attribute}-texts="${textBoxes(element, own.clip)}"`;
  const list = display === "list-item" ? ` ${surveyed.attribute}-list="${escaped(style.listStyleType)}"` : "";
  const facts = `${isBlock ? "display:block;" : ""}${/ style="([^"]*)"/.exec(extra)?.[1] ?? ""}`;
  const tag = plainTag(element, name, ` style="${facts}"${extra}${computed}${texts}${list}`);
  const words = style.visibility === "visible" && !extra.startsWith(" hidden") && shownWords(element, name);
  return words ? `<span${computed}>${escaped(words)} </span>${tag}` : tag;
};
