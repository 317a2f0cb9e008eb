// Reads a document's layout and its HTML in one walk. Boxes are [x0, y0, x1, y1] in the CSS pixels of the
// top document.

const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const UNREAD = /^(script|style|meta|link|template|noframes|noembed)$/;
const UNWRITTEN = /^(i?frame|frameset|plaintext|xmp|title|base)$/; // when hidden
const OPAQUE = /^(svg|canvas|video|audio|select)$/;
const INLINE = /^(inline|contents|ruby|math)/;
const LAYERED = /url\(".*url\("/;
const KINDS = { img: "image", canvas: "canvas", video: "video", svg: "svg", object: "embed", embed: "embed" };
const ESCAPES = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };

const escaped = (text) => text.replace(/[&<"]/g, (character) => ESCAPES[character]);
const cut = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
const union = (a, b) => a.map((edge, i) => (i < 2 ? Math.min : Math.max)(edge, b[i]));
const shortSide = (box) => Math.min(box[2] - box[0], box[3] - box[1]);
const areaOf = (box) => Math.max(0, box[2] - box[0]) * Math.max(0, box[3] - box[1]);
const cssUrl = (value) => /url\("((?:[^"\\]|\\.)*)"\)/.exec(value)?.[1].replace(/\\(.)/g, "$1");
const isOpaque = (style) =>
  style.backgroundColor.startsWith("rgb(") && style.opacity === "1" && style.mixBlendMode === "normal";
const LEAST_PHOTO = 100; // CSS pixels of a background's file; a smaller one is an ornament
const LEAST_MOSAIC = 16; // pieces
const CLEAR = "rgba(0, 0, 0, 0)";
const NOWHERE = [0, 0, 0, 0];
const SIDES = ["Left", "Top", "Right", "Bottom"];

/** The visible frames that the last survey met, in the order of its `frames`. */
const frameOwners = [];

/** As they are rendered, so through shadow trees and slots. */
function childrenOf(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

function inset(box, style, padding) {
  const depth = (side) => parseFloat(style[`border${side}Width`]) + (padding ? parseFloat(style[`padding${side}`]) : 0);
  return box.map((edge, i) => edge + (i < 2 ? 1 : -1) * (depth(SIDES[i]) || 0));
}

/** Where an image of the `natural` size is drawn in `box`, under a CSS size or fit and a position. */
function place(box, natural, fit, position) {
  const room = [box[2] - box[0], box[3] - box[1]];
  const length = (value, whole) => (value.endsWith("%") ? (parseFloat(value) * whole) / 100 : parseFloat(value));
  const ratios = room.map((side, i) => side / natural[i]);
  const least = Math.min(...ratios);
  const zoom = { contain: least, cover: Math.max(...ratios), none: 1, "scale-down": Math.min(1, least) }[fit];
  const [w, h] = fit.split(" ").map((value, i) => length(value, room[i]));
  const ratio = zoom ?? (w / natural[0] || h / natural[1] || 1);
  const size = fit === "fill" ? room : [w || natural[0] * ratio, h || natural[1] * ratio];
  const [x, y] = position.split(" ").map((value, i) => box[i] + length(value, room[i] - size[i]));
  const drawn = [x, y, x + size[0], y + size[1]];
  return drawn.some(Number.isNaN) ? box : drawn;
}

function naturalSize(url) {
  const image = new Image();
  image.src = url; // it is in the document's memory, so this is known at once
  return image.naturalWidth ? [image.naturalWidth, image.naturalHeight] : null;
}

function background(box, style, url) {
  const natural = naturalSize(url);
  if (!natural) return { kind: "tile", box, url, lacking: true };
  const first = (value) => value.split(",")[0];
  const drawn = place(box, natural, first(style.backgroundSize), first(style.backgroundPosition));
  const repeat = first(style.backgroundRepeat);
  const repeats = [!/no-repeat|repeat-y/.test(repeat), !/no-repeat|repeat-x/.test(repeat)];
  const tiled = repeats.some((along, i) => along && box[i + 2] - box[i] > 1.5 * (drawn[i + 2] - drawn[i]));
  const covered = drawn.map((edge, i) => (repeats[i % 2] ? box[i] : edge));
  const sheet = /cover|contain/.test(first(style.backgroundSize)) ? null : drawn;
  return { kind: tiled ? "tile" : "background", box: cut(box, covered), url, natural, sheet };
}

/**
 * Whether a box may show one cell of a sprite sheet. `sheet` is where the whole file is drawn, or null if the file is
 * fitted to its box. At most one cell holds the sheet's centre, so boxes that hold it all show the same picture.
 */
const isSprite = ({ box, sheet }) =>
  Boolean(sheet) && [0, 1].some((i) => Math.abs(sheet[i] + sheet[i + 2] - box[i] - box[i + 2]) > box[i + 2] - box[i] - 4);

function backdrop(page, style, url) {
  const part = background(page, style, url);
  return part.kind === "tile" ? part : { ...part, kind: "backdrop" };
}

/** The box of ::before or ::after, which can only be worked out if it is positioned against its element. */
function pseudoBox(box, style, own) {
  const [x, y, w, h] = [style.left, style.top, style.width, style.height].map(parseFloat);
  if (style.position !== "absolute" || own.position === "static" || [x, y, w, h].some(Number.isNaN)) {
    return w && h && style.display !== "inline" ? [box[0], box[1], box[0] + w, box[1] + h] : box;
  }
  const shift = new DOMMatrix(style.transform);
  const left = box[0] + x + shift.e + (parseFloat(style.marginLeft) || 0);
  const top = box[1] + y + shift.f + (parseFloat(style.marginTop) || 0);
  return [left, top, left + w, top + h];
}

function plainStartTag(element, name, extra = "") {
  let tag = `<${name}${extra}`; // of two attributes of one name, the first counts
  for (const attribute of element.getAttributeNames()) {
    if (/^(?!on|srcdoc|data-imgfilter|hidden)[\w:-]+$/.test(attribute)) {
      tag += ` ${attribute}="${escaped(element.getAttribute(attribute) ?? "")}"`;
    }
  }
  return `${tag}>`;
}

let startTag = plainStartTag; // splitting puts another in its place

/**
 * What the style as applied means for the text, as the inline style that the cleaner understands. It stands in for the
 * element's own, which a style sheet may have overruled.
 */
function appliedStyle(element, style, isBlock) {
  const facts = [];
  const keepsSpace = /preserve$|break-spaces/.test(style.whiteSpaceCollapse);
  if (isBlock && (keepsSpace || element.style?.display)) facts.push("display:block");
  if (keepsSpace && /mono|courier|consolas|menlo/i.test(style.fontFamily)) facts.push("white-space:pre;font-family:monospace");
  if (style.textDecorationLine.includes("line-through")) facts.push("text-decoration:line-through");
  if (!isBlock && /^su/.test(style.verticalAlign)) facts.push(`vertical-align:${style.verticalAlign}`);
  return facts.length || element.hasAttribute("style") ? ` style="${facts.join(";")}"` : "";
}

/** The tick, cross or other short sign that a style sheet puts in an empty element of a table. */
function generatedSign(element) {
  if (element.firstChild || !element.closest("td, th")) return "";
  const signs = ["::before", "::after"].map((pseudo) => /^"([^"\\]{1,3})"$/.exec(getComputedStyle(element, pseudo).content));
  return escaped(signs.map((sign) => sign?.[1] ?? "").join(""));
}

/** The pictures in a <noscript>, whose content is only text to a browser that runs scripts. */
function noscriptHtml(element) {
  if (!/<img/i.test(element.textContent)) return "";
  const inert = document.implementation.createHTMLDocument("");
  try {
    inert.body.innerHTML = element.textContent;
  } catch {
    return ""; // the page requires Trusted Types
  }
  return `<noscript>${[...inert.images].map((image) => plainStartTag(image, "img")).join("")}</noscript>`;
}

function headHtml() {
  const facts = document.querySelectorAll("meta:not([charset], [http-equiv=content-type i]), link[rel], head base");
  const data = [...document.querySelectorAll('script[type="application/ld+json"]')];
  const scripts = data.map((one) => `${startTag(one, "script")}${one.text.replaceAll("<", "\\u003c")}</script>`);
  const tags = [...facts].map((element) => startTag(element, element.localName));
  return `<head><title>${escaped(document.title)}</title>${tags.join("")}${scripts.join("")}</head>`;
}

function lackingFiles() {
  const images = [...document.images].filter((image) => !image.naturalWidth && image.currentSrc);
  const links = [...document.querySelectorAll("link[rel=stylesheet][href]:not([disabled])")];
  return [...images.map((image) => image.currentSrc), ...links.filter((link) => !link.sheet).map((link) => link.href)];
}

/** Whether `upper` is painted over `lower` in the middle of `box`, or null if a click there would miss either. */
function isOver(upper, lower, box, origin) {
  const [x, y] = [(box[0] + box[2]) / 2 - origin[0], (box[1] + box[3]) / 2 - origin[1]];
  if (window === top) scrollTo({ top: y - innerHeight / 2, behavior: "instant" });
  const point = window === top ? [x - scrollX, y - scrollY] : [x, y];
  const stack = lower.element.getRootNode().elementsFromPoint(...point);
  const [a, b] = [upper, lower].map(({ element }) => stack.indexOf(element));
  return a < 0 || b < 0 ? null : a < b;
}

/** Mark the images that lie under another one, as the slides of a carousel do. */
function markStacked(images, origin) {
  images.sort((a, b) => a.box[1] - b.box[1]);
  images.forEach((one, at) => {
    for (let next = at + 1; next < images.length && images[next].box[1] < one.box[3]; next++) {
      const other = images[next];
      if (one.kind === "covered" || other.kind === "covered" || one.element === other.element) continue;
      const common = cut(one.box, other.box);
      if (areaOf(common) < 0.6 * Math.max(areaOf(one.box), areaOf(other.box))) continue;
      const order = isOver(one, other, common, origin);
      if (order === null) continue;
      const [upper, lower] = order ? [one, other] : [other, one];
      // A background over an image is mostly a clear frame or a shade.
      const isShade = upper.kind === "background" && lower.kind !== "background";
      if (!isShade && areaOf(common) > 0.8 * areaOf(lower.box)) lower.kind = "covered";
    }
  });
}

/** Cut from each image the sides that an opaque panel hides. */
function cutHidden(images, panels, origin) {
  for (const image of images) {
    for (const panel of panels) {
      const { box } = image;
      if (panel.box[1] >= box[3] || panel.box[3] <= box[1]) continue;
      const common = cut(box, panel.box);
      const open = [0, 1, 2, 3].filter((i) => Math.abs(common[i] - box[i]) > 1);
      if (open.length > 1 || shortSide(common) < 2 || holds(panel.element, image.element)) continue;
      if (!isOver(panel, image, common, origin)) continue;
      if (open.length) image.box = box.with((open[0] + 2) % 4, common[open[0]]);
      else image.kind = "covered";
    }
  }
}

/** Whether its own style darkens, fades or tints it. */
const isDimmed = ({ backgroundImage, boxShadow, filter, opacity, backgroundBlendMode }) =>
  backgroundImage.includes("gradient(") ||
  boxShadow.includes("inset") ||
  /brightness|blur/.test(filter) ||
  opacity !== "1" ||
  !backgroundBlendMode.startsWith("normal");

/**
 * Whether a box with no text may show a picture that the survey cannot list: as a mosaic of the `pieces` that
 * are painted in it, in a closed shadow tree, by a rare property, or as a pattern of gradients. A closed shadow tree
 * cannot be seen, so it is suspected in a custom element, and in an empty one that gets its height from elsewhere.
 */
const mayPaintUnseen = (element, style, pieces) =>
  pieces >= LEAST_MOSAIC ||
  element.localName.includes("-") ||
  (!element.firstElementChild && `${element.computedStyleMap().get("height")}` === "auto") ||
  (style.borderImageSource + style.maskImage + style.content).includes("url(") ||
  /gradient\(.*gradient\(|repeating-|paint\(/.test(style.backgroundImage);

/** The steps from the document to an element: each is a child's index, or -1 into a shadow tree. */
function pathOf(element) {
  const path = [];
  for (let at = element; at !== document; at = at.parentNode ?? at.host) {
    path.push(at.host && !at.parentNode ? -1 : Array.prototype.indexOf.call(at.parentNode.children, at));
  }
  return path.reverse();
}

/** Give a path to each picture that text, paint or another picture may lie over, so that it can be shown alone. */
function markOverlaid(found, paints) {
  const [BAND, LEAST_SIDE, LEAST_OVERLAP] = [256, 32, 4]; // CSS pixels
  const pictures = found.filter(({ kind }) => /^(image|background|canvas|video|svg)$/.test(kind));
  const bands = new Map();
  const bandsOf = (box) => Array.from({ length: Math.ceil(box[3] / BAND) - Math.floor(box[1] / BAND) }, (_, i) => Math.floor(box[1] / BAND) + i);
  for (const paint of [...paints, ...pictures]) {
    if (shortSide(paint.box) < LEAST_OVERLAP || paint.box[3] - paint.box[1] > 100 * BAND) continue;
    for (const band of bandsOf(paint.box)) (bands.get(band) ?? bands.set(band, []).get(band)).push(paint);
  }
  for (const picture of pictures.filter(({ box }) => shortSide(box) >= LEAST_SIDE)) {
    const liesOver = ({ element, pseudo, box }) => {
      const common = cut(box, picture.box);
      if (shortSide(common) < LEAST_OVERLAP) return false;
      const isAround = areaOf(common) === areaOf(picture.box) && areaOf(box) > 4 * areaOf(common);
      if (!element || isAround) return !isAround; // a far larger box around it is its backdrop
      return pseudo ? element !== picture.element || pseudo !== picture.pseudo : !holds(element, picture.element);
    };
    if (picture.isDimmed || bandsOf(picture.box).some((band) => bands.get(band)?.some(liesOver))) {
      picture.path = pathOf(picture.element);
    }
  }
}

/** `origin` is where this document's window lies, and `view` is how much of it can be seen. */
function survey({ attribute, firstNode, least, origin, view, limit, maxArea }) {
  const scroller = document.scrollingElement ?? root;
  const styles = [root, document.body].filter(Boolean).map((element) => getComputedStyle(element));
  const sideways = styles.every(({ overflowX, direction }) => !/hidden|clip/.test(overflowX) && direction === "ltr");
  const width = Math.max(innerWidth, Math.min(sideways ? scroller.scrollWidth : 0, 4 * innerWidth));
  const height = Math.max(pageHeight(), innerHeight);
  const page = view ?? [0, 0, width, Math.min(height, limit, Math.floor(maxArea / width))];
  const [found, panels, paints, lines, unexplained, frames, html] = [[], [], [], [], [], [], []];
  const range = document.createRange();
  let shownTexts = 0;
  const placed = (r) => [r.left + origin[0], r.top + origin[1], r.right + origin[0], r.bottom + origin[1]];

  /** Where a picture lies, clipped or not, and the file of a background that may be a photograph. */
  function pictureFacts(part) {
    const isPhoto = part.kind === "background" && !isSprite(part) && Math.min(...part.natural) >= LEAST_PHOTO;
    const file = isPhoto ? ` ${attribute}-background="${escaped(part.url)}"` : "";
    return ` ${attribute}-box="${part.box.map(Math.round).join(" ")}"${file}`;
  }

  function describe(element, name, style, box) {
    const parts = [];
    const kind = name === "input" && element.type === "image" ? "image" : KINDS[name];
    if (name === "img") {
      const url = element.currentSrc || element.src;
      // naturalWidth is divided by the density that srcset states.
      const natural = element.naturalWidth ? (naturalSize(url) ?? [element.naturalWidth, element.naturalHeight]) : null;
      const content = inset(box, style, true);
      const drawn = natural ? place(content, natural, style.objectFit, style.objectPosition) : content;
      const sheet = /cover|contain/.test(style.objectFit) ? null : drawn;
      if (url) parts.push({ kind: natural ? kind : "broken", box: cut(content, drawn), url, natural, sheet });
    } else if ((name === "iframe" || name === "frame") && !element.contentDocument) {
      parts.push({ kind: "frame", box: inset(box, style, true) });
    } else if (kind) {
      const url = element.poster || element.data || element.src || null;
      parts.push({ kind, box: inset(box, style, true), url });
    }
    const isRoot = element === root || element === document.body;
    const url = cssUrl(style.backgroundImage);
    if (url) parts.push(isRoot ? backdrop(page, style, url) : background(inset(box, style, false), style, url));
    for (const pseudo of shortSide(box) >= least ? ["::before", "::after"] : []) {
      const own = getComputedStyle(element, pseudo);
      const drawn = own.content !== "none" && own.display !== "none" && own.opacity !== "0";
      const source = drawn && (cssUrl(own.backgroundImage) ?? cssUrl(own.content));
      if (source) parts.push({ ...background(pseudoBox(box, own, style), own, source), pseudo, isDimmed: isDimmed(own) });
      if (drawn && own.position === "absolute") paints.push({ element, pseudo, box: pseudoBox(box, own, style) });
    }
    return parts;
  }

  /** Gives the box around the text, clipped or not, or null if it is blank. */
  function visitText(node, clip) {
    html.push(escaped(node.data));
    if (!node.data.trim()) return null;
    shownTexts++;
    range.selectNodeContents(node);
    let around = null;
    for (const line of range.getClientRects()) {
      const whole = placed(line);
      around = around ? union(around, whole) : whole;
      if (shortSide(cut(whole, clip)) >= 2) lines.push(cut(whole, clip));
    }
    return around;
  }

  /** Write what is not shown too, marked as hidden. The cleaner knows which of it is content, such as a closed tab. */
  function visitHidden(element, isOutermost = true) {
    const name = element.localName;
    if (name === "noscript") return void html.push(noscriptHtml(element));
    if (name === "script" && element.type.startsWith("math/tex")) {
      return void html.push(plainStartTag(element, name), element.text.replaceAll("<", "< "), "</script>");
    }
    if (UNREAD.test(name) || UNWRITTEN.test(name)) return;
    const style = getComputedStyle(element);
    const url = name !== "img" && cssUrl(style.backgroundImage);
    let extra = isOutermost || style.display === "none" ? " hidden" : "";
    if (url && /cover|contain/.test(style.backgroundSize)) extra += ` ${attribute}-background="${escaped(url)}"`;
    html.push(startTag(element, name, extra + appliedStyle(element, style, !INLINE.test(style.display))));
    for (const child of OPAQUE.test(name) ? [] : childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE) html.push(escaped(child.data));
      else if (child.nodeType === Node.ELEMENT_NODE) visitHidden(child, false);
    }
    if (!VOID.test(name)) html.push(`</${name}>`);
  }

  // `clip` bounds boxes in the flow, and `anchor` those that are positioned absolutely.
  function visit(element, clip, anchor, link, isInInvisible = false) {
    let name = element.localName;
    if (UNREAD.test(name) || (name === "noscript" && !element.checkVisibility())) return visitHidden(element);
    const style = getComputedStyle(element);
    const { display, position } = style;
    const isRoot = element === root || element === document.body;
    if (display === "none" || (style.opacity === "0" && !isRoot)) return visitHidden(element);
    const box = placed(element.getBoundingClientRect());
    if (position === "absolute") clip = anchor;
    if (position === "fixed") clip = page;
    const isMovedAway = position === "absolute" && (box[2] < origin[0] - 100 || style.clip.startsWith("rect(0px, 0px"));
    const clips = !isRoot && display !== "inline" && display !== "contents" && style.overflow !== "visible";
    const free = [clips && style.overflowX === "visible", clips && style.overflowY === "visible"];
    const isCollapsed = clips && box.some((edge, i) => i < 2 && !free[i] && box[i + 2] - edge <= 1);
    if (isMovedAway || (isCollapsed && position !== "static")) return visitHidden(element);
    const shown = style.visibility === "visible";
    const readable = shown && !(clips && shortSide(box) <= 1) && style.contentVisibility !== "hidden";
    const before = [html.length, shownTexts + found.length + frames.length, lines.length, paints.length + found.length];
    if (name === "a" && typeof element.href === "string" && element.href) link = element.href;

    if (shown && position !== "static" && isOpaque(style)) panels.push({ element, box: cut(box, clip) });

    if (shown && (style.backgroundImage !== "none" || style.backgroundColor !== CLEAR)) paints.push({ element, box: cut(box, clip) });

    let extra = "";
    const node = firstNode + found.length;
    for (const part of shown ? describe(element, name, style, box) : []) {
      if (!extra && shortSide(part.box) >= least) extra = pictureFacts(part);
      part.box = cut(part.box, clip);
      if (shortSide(part.box) < (part.kind === "broken" ? 1 : least)) continue;
      part.isSprite = isSprite(part);
      const title = element.getAttribute("aria-label") ?? element.querySelector(":scope > title")?.textContent;
      found.push({ isDimmed: isDimmed(style), ...part, node, element, link, alt: element.getAttribute("alt") ?? title });
    }
    if (node < firstNode + found.length) extra += ` ${attribute}="${node}"`;
    if (name === "img" && element.currentSrc) extra += ` src="${escaped(element.currentSrc)}"`;
    // In a frame, other addresses are relative to a document that the cleaner does not know.
    if (name === "img" && element.currentSrc && window !== top) extra += ' srcset="" data-srcset="" data-src=""';
    if (name === "a" && link && !element.getAttribute("href")?.startsWith("#") && window !== top) {
      extra += ` href="${escaped(link)}"`;
    }
    const isFrame = name === "iframe" || name === "frame";
    if (isFrame || /^(frameset|noscript)$/.test(name) || (name === "body" && window !== top)) name = "div";
    // The cleaner knows no style sheet, and would join the words of two spans that a box or a margin parts.
    const hasMargin = () => /^(a|span)$/.test(name) && [style.marginLeft, style.marginRight].some((side) => parseFloat(side) >= 5);
    const isDropCap = style.float !== "none" && element.childNodes.length === 1 && element.firstChild.length <= 2;
    const isApart = !isDropCap && style.whiteSpaceCollapse === "collapse" && (!INLINE.test(display) || hasMargin());
    const gap = isApart ? " " : "";
    const tagAt = html.push(gap, startTag(element, name, extra + appliedStyle(element, style, !INLINE.test(display)))) - 1;
    if (!shown && VOID.test(name)) html.length = before[0];
    if (isFrame && shown) {
      const content = inset(box, style, true);
      if (shortSide(cut(content, clip)) >= least) {
        frameOwners.push(element);
        frames.push({ origin: content.slice(0, 2), view: cut(content, clip), at: html.length });
        html.push("");
      }
    } else if (!isFrame && !OPAQUE.test(name) && style.contentVisibility !== "hidden") {
      if (clips) clip = cut(clip, inset(box, style, false).map((edge, i) => (free[i % 2] ? clip[i] : edge)));
      if (position !== "static" || style.transform !== "none") anchor = clip;
      let textBox = null;
      for (const child of childrenOf(element)) {
        // The body of a closed <details> is text like any other, but paints nothing.
        const isFolded = name === "details" && !element.open && child.localName !== "summary";
        if (child.nodeType === Node.TEXT_NODE && readable) {
          const around = visitText(child, isFolded ? NOWHERE : clip);
          textBox = around && textBox ? union(around, textBox) : (around ?? textBox);
        } else if (child.nodeType === Node.ELEMENT_NODE && (readable || !shown || escapes(child))) {
          visit(child, isFolded ? NOWHERE : clip, isFolded ? NOWHERE : anchor, link, isInInvisible || !readable);
        }
      }
      if (readable) html.push(generatedSign(element));
      if (textBox) {
        const facts = [...textBox, parseFloat(style.fontSize), style.fontWeight, style.fontStyle !== "normal"];
        html[tagAt] = `${html[tagAt].slice(0, -1)} ${attribute}-text="${facts.map(Math.round).join(" ")}">`;
      }
    }
    if (!VOID.test(name)) html.push(`</${name}>`, gap);
    const seen = isRoot ? page : cut(box, clip);
    if (shown && shortSide(seen) >= least) {
      const [isBlank, pieces] = [before[2] === lines.length, paints.length + found.length - before[3]];
      if (LAYERED.test(style.backgroundImage) || (isBlank && mayPaintUnseen(element, style, pieces))) unexplained.push(seen);
    }
    // An invisible element may have visible descendants, so only now is it known that all of it is hidden.
    if (!readable && !isInInvisible && !isRoot && before[1] === shownTexts + found.length + frames.length) {
      html.length = before[0];
      visitHidden(element);
    }
  }
  const escapes = (element) => /absolute|fixed/.test(getComputedStyle(element).position);

  if (window === top) html.push("<!DOCTYPE html>", startTag(root, "html"), headHtml());
  const rootImage = document.body && cssUrl(styles[0].backgroundImage);
  if (rootImage) found.push({ ...backdrop(page, styles[0], rootImage), node: firstNode });
  if (LAYERED.test(styles[0].backgroundImage)) unexplained.push(page);
  visit(document.body ?? root, page, page, null);
  const images = found.filter(({ kind }) => /image|background|canvas|video/.test(kind));
  markStacked(images, origin);
  cutHidden(images, panels, origin);
  if (window === top) scrollTo({ top: 0, behavior: "instant" });
  if (window === top) markOverlaid(found, [...paints, ...lines.map((box) => ({ box }))]);

  // The HTML is given in the pieces between which the frames' HTML belongs.
  const ends = [0, ...frames.map(({ at }) => at), html.length];
  return JSON.stringify({
    width: page[2],
    height: page[3],
    truncated: height > page[3],
    html: ends.slice(1).map((end, i) => html.slice(ends[i], end).join("").toWellFormed()),
    elements: found.map(({ element, ...part }) => ({ ...part, alt: part.alt?.toWellFormed() })),
    lines: lines.map((line) => line.map(Math.round)),
    unexplained: unexplained.map((box) => box.map(Math.round)),
    frames,
    missing: [...lackingFiles(), ...found.filter(({ lacking }) => lacking).map(({ url }) => url)],
  });
}
