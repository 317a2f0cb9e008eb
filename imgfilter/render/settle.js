// Brings a page to the state that a reader has seen after scrolling through it. Runs in a world of its own, which
// the page's scripts cannot reach.

const LAZY_SOURCES = ["data-src", "data-original", "data-lazy-src", "data-lazy", "data-actualsrc", "data-lazyload"];
const PLACEHOLDER = /^data:|blank|placeholder|loading|lazy|spacer|spinner|gr[ae]y\.|pixel\.|transparent|1x1/i;
const CONSENT = /cookie|consent|gdpr|onetrust|didomi|sp_message/i;
const POPUP = /modal|overlay|popup|backdrop|mask|dialog/i;
const FADED_IN = "[data-aos], [data-sal], [data-animate], .wow, .elementor-invisible, [class*=reveal], [class*=fade-in], [class*=fade-up]";
const SWITCHED = "nav, dialog, [role=tabpanel], [class*=slide i], [class*=carousel i], [class*=modal i], [class*=menu i]";
const FORWARDING_SECONDS = 5;
const TIMER_PATIENCE_MS = 1600;

const root = document.documentElement;
let undo = null; // on a borrowed page, the steps that put back what we change

function keep(element, ...names) {
  for (const name of undo ? names : []) {
    const value = element.getAttribute(name);
    undo.push(() => {
      if (element.getAttribute(name) === value) return;
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    });
  }
}

function force(element, styles) {
  keep(element, "style");
  Object.entries(styles).forEach(([name, value]) => element.style?.setProperty(name, value, "important"));
}

const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;
const nextFrame = () => new Promise(requestAnimationFrame);
const ask = (question) => !dispatchEvent(new Event(question, { cancelable: true })); // watch.js answers
const pageHeight = () => Math.max(root.scrollHeight, document.scrollingElement?.scrollHeight ?? 0);

function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return Boolean(inner);
}

/** The document and all its shadow trees. */
function trees() {
  const found = [document];
  for (const tree of found) {
    for (const { shadowRoot } of tree.querySelectorAll("*")) if (shadowRoot) found.push(shadowRoot);
  }
  return found;
}

const everything = (selector) => trees().flatMap((tree) => [...tree.querySelectorAll(selector)]);

/** Whether the page is about to forward its reader to another one. */
function forwardsSoon() {
  const refresh = document.querySelector("meta[http-equiv=refresh i]")?.content ?? "";
  const [, seconds, url] = /^\s*([\d.]+)\s*[;,]\s*(.*)/.exec(refresh) ?? [];
  return Boolean(url) && seconds <= FORWARDING_SECONDS;
}

/** Wait for the page's short timers and then for a frame. */
async function timersDone(milliseconds) {
  if (ask("imgfilter-busy")) {
    await new Promise((done) => {
      addEventListener("imgfilter-idle", done, { once: true });
      setTimeout(done, Math.min(milliseconds, TIMER_PATIENCE_MS));
    });
  }
  await nextFrame();
}

/** Load the images that wait to be scrolled to. `guess` also loads those that a script should have, but has not. */
function wakeImages(guess) {
  const loading = [];
  for (const element of everything("img, iframe")) {
    if (element.loading === "lazy") {
      keep(element, "loading");
      element.loading = "eager";
    }
    if (element.localName !== "img") continue;
    if (guess) revive(element);
    if (!element.complete) loading.push(element);
  }
  return loading;
}

function revive(image) {
  const failed = image.complete && !image.naturalWidth;
  if (failed && image.crossOrigin && !undo) image.removeAttribute("crossorigin"); // a local file is always cross-origin
  const lazy = LAZY_SOURCES.map((name) => image.getAttribute(name)).find(Boolean);
  const waiting = failed || (image.complete && image.naturalWidth <= 1);
  if (location.protocol === "file:" && !waiting) return; // an archive may hold only what is shown
  if (!waiting && !PLACEHOLDER.test(image.getAttribute("src")?.split(/\/(?=[^/]*\.\w+$)/).pop() ?? "")) return;
  keep(image, "src", "srcset");
  if (image.dataset.srcset && image.srcset !== image.dataset.srcset) image.srcset = image.dataset.srcset;
  if (lazy && lazy !== image.getAttribute("src")) {
    image.src = lazy;
    if (getComputedStyle(image).opacity === "0") force(image, { opacity: "1" });
  }
}

async function loadImages() {
  await Promise.allSettled([...wakeImages(true).map((image) => image.decode()), document.fonts.ready]);
}

const loadImagesWithin = (milliseconds) =>
  Promise.race([loadImages(), new Promise((done) => setTimeout(done, milliseconds))]);

/** Start on a page that is somebody else's. Gives its scale. */
function borrow() {
  const scrolledTo = [document.scrollingElement, innerScroller()].filter(Boolean);
  undo = scrolledTo.map((element) => {
    const { scrollTop: top, scrollLeft: left } = element;
    return () => element.scrollTo({ top, left, behavior: "instant" });
  });
  const focused = document.activeElement;
  undo.push(() => document.activeElement === focused || focused?.focus({ preventScroll: true }));
  return devicePixelRatio;
}

function giveBack() {
  for (const step of undo.reverse()) step();
}

/** The element that scrolls in the document's stead, if there is one. */
function innerScroller() {
  if (window !== top || pageHeight() > 1.25 * innerHeight) return null;
  const scrollers = everything("*").filter((element) => {
    if (element === root || element === document.scrollingElement || element.localName === "textarea") return false;
    const { clientWidth, clientHeight } = element;
    if (clientWidth < 0.4 * innerWidth || clientHeight < 0.5 * innerHeight) return false;
    if (element.scrollHeight < clientHeight + 16) return false;
    const { overflowY, visibility } = getComputedStyle(element);
    const locked = element === document.body && overflowY === "hidden";
    return visibility === "visible" && (locked || /auto|scroll/.test(overflowY));
  });
  return scrollers.sort((a, b) => b.clientWidth * b.scrollHeight - a.clientWidth * a.scrollHeight)[0] ?? null;
}

/** The frame that fills most of a page that does not scroll, if there is one. */
function mainFrame() {
  if (!window.length || pageHeight() > 1.25 * innerHeight) return null;
  const fills = (frame) => frame.clientWidth > 0.6 * innerWidth && frame.clientHeight > 0.7 * innerHeight;
  return everything("iframe, frame").find((frame) => fills(frame) && isShown(frame)) ?? null;
}

/** Give the main frame this height. A frameset follows the window alone, so say how much that must grow. */
function unrollFrame(height) {
  const frame = mainFrame();
  const growth = frame ? height - frame.clientHeight : 0;
  if (growth > 0 && frame.localName === "frame") return growth;
  if (growth > 0) grow(frame, growth);
  return 0;
}

function finishAnimations(within) {
  for (const animation of within.flatMap((tree) => tree.getAnimations())) {
    if (undo && (animation.timeline !== document.timeline || animation.playState !== "running")) continue;
    try {
      if (animation.timeline !== document.timeline) animation.timeline = document.timeline; // driven by scrolling
      animation.finish();
    } catch {
      if (!undo) animation.cancel(); // it never ends
    }
  }
}

const isShown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
const restyled = new Set();
const revealed = new Set();
const restyling = new MutationObserver((changes) => changes.forEach(({ target }) => restyled.add(target)));
let scrolled = 0;

const extent = (scroller = innerScroller()) => scroller?.scrollHeight ?? pageHeight();

/** Scroll on to the end as it now stands, a frame at each step. Gives that height. */
async function scrollThrough(limit, milliseconds) {
  wakeImages(false);
  const scroller = innerScroller();
  const end = Math.min(extent(scroller), limit);
  const step = 0.9 * (scroller?.clientHeight ?? innerHeight);
  if (!scroller && !window.length && !ask("imgfilter-notices")) return end;
  const deadline = performance.now() + milliseconds;
  const within = trees();
  for (const tree of within) restyling.observe(tree, { subtree: true, attributeFilter: ["class", "style"] });
  for (let at = scrolled; at < end; at += step) {
    if (performance.now() > deadline) at = end;
    (scroller ?? window).scrollTo({ top: at, behavior: "instant" });
    await nextFrame();
    await new Promise((done) => setTimeout(done)); // observers are told in a task after the frame
    if (restyled.size) finishAnimations(within);
    for (const element of restyled) if (isShown(element)) revealed.add(element);
    restyled.clear();
  }
  scrolled = scroller?.scrollTop ?? scrollY;
  return end;
}

async function scrollBack() {
  restyling.disconnect();
  if (!scrolled) return;
  (innerScroller() ?? window).scrollTo({ top: 0, behavior: "instant" });
  await nextFrame();
  await nextFrame();
}

/** Some pages hide again what has left the window. */
function keepRevealed() {
  for (const element of revealed) {
    if (isShown(element) || element.getBoundingClientRect().top < innerHeight) continue;
    if (getComputedStyle(element).position !== "fixed") {
      force(element, { transition: "none", opacity: "1", visibility: "visible", transform: "none" });
    }
  }
}

/** Whether an invisible element is a part of the page that a script should have faded in, and has not. */
function awaitsScript(element, { position }) {
  if (element === root || element === document.body) return true;
  if (!/static|relative/.test(position) || !isShown(parentOf(element)) || element.closest(SWITCHED)) return false;
  const { width, height } = element.getBoundingClientRect();
  return element.matches(FADED_IN) || (width > 0.4 * innerWidth && height > 0.6 * pageHeight());
}

/** Make an element and all that is around it taller. */
function grow(element, growth) {
  const chain = [];
  for (let at = element; at; at = parentOf(at)) if (at.offsetHeight) chain.push([at, at.offsetHeight + growth]);
  for (const [at, height] of chain) {
    const size = { height: `${height}px`, "min-height": `${height}px`, "max-height": "none" };
    force(at, { ...size, "box-sizing": "border-box", "overflow-x": "clip", "overflow-y": "visible" });
    if (getComputedStyle(at).position === "fixed") force(at, { position: "absolute" });
  }
}

/** Let the document scroll through what `scroller` does. */
function unroll(scroller) {
  const growth = scroller.scrollHeight - scroller.clientHeight;
  const children = [...scroller.children].map((child) => [child, getComputedStyle(child).height]);
  for (const [child, height] of children) force(child, { height }); // or a height in percent would grow too
  grow(scroller, growth);
}

/** Whether a fixed element stands in front of the page without being a part of it. */
function isOverlay(element, style, images) {
  const box = element.getBoundingClientRect();
  if (Number(style.zIndex) < 0 || !isShown(element)) return false;
  const label = `${element.id} ${element.getAttribute("class")} ${element.getAttribute("aria-label")}`;
  const length = element.innerText?.length ?? 0;
  const isDialog = CONSENT.test(label) || element.matches("dialog, [role$=dialog], [aria-modal=true]");
  const wide = box.width > 0.9 * innerWidth;
  const tall = box.height > 0.8 * innerHeight;
  if (isDialog) return !isWholePage(element, images);
  if (wide && tall) {
    const fills = ([image, own]) => own.width * own.height > 0.8 * box.width * box.height && holds(element, image);
    if (!(style.zIndex > 1) && images.some(fills)) return false; // a hero that the page scrolls over
    const inFront = holds(element, document.elementFromPoint(innerWidth / 2, innerHeight / 2));
    const hasPage = pageHeight() > 1.25 * innerHeight || images.some(([image]) => !holds(element, image));
    return inFront && (hasPage || length < 0.5 * document.body.innerText.length) && !isWholePage(element, images);
  }
  if (box.top < 0.15 * innerHeight && box.bottom < 0.3 * innerHeight && box.width > 0.5 * innerWidth) {
    return length < 1000 && /cookies/i.test(element.innerText); // otherwise it is the header
  }
  if (tall && (box.left < 1 || box.right > innerWidth - 1)) return false; // a sidebar
  const covers = ([image, { left, top, right, bottom }]) =>
    left < box.right && right > box.left && top < box.bottom && bottom > box.top && !holds(element, image);
  return (wide && box.bottom >= innerHeight - 1) || images.some(covers);
}

/** Whether an absolutely positioned element says that it is a dialog or the shade behind one. */
function isPopup(element, style) {
  if (element.matches("dialog, [role$=dialog]")) return true;
  const label = `${element.id} ${element.getAttribute("class")}`;
  return element.parentElement === document.body && style.zIndex > 1 && (CONSENT.test(label) || POPUP.test(label));
}

/** Whether an element holds most of the page's text and of its images, as an application's frame does. */
function isWholePage(element, images) {
  const inside = images.filter(([image]) => holds(element, image)).length;
  return 2 * inside >= images.length && element.innerText?.length > 0.8 * document.body.innerText.length;
}

/** Lay the page out for one tall picture. */
function flatten() {
  // A field named "style" would hide that property of its form, in our world too.
  for (const name of ["name", "id"]) {
    for (const field of document.querySelectorAll(`form :is(input, select, textarea, button)[${name}]`)) {
      if (!(field[name] in HTMLElement.prototype)) continue;
      keep(field, name);
      field.removeAttribute(name);
    }
  }
  if (!document.body) return;
  if (getComputedStyle(document.body).direction === "rtl" && root.scrollWidth > root.clientWidth) {
    // What sticks out to the left would shift the screenshot.
    force(root, { "overflow-x": "hidden" });
    force(document.body, { "overflow-x": "clip", position: "relative" });
  }
  const within = trees();
  finishAnimations(within);
  keepRevealed();
  for (const element of [root, document.body]) {
    if (getComputedStyle(element).display === "none") force(element, { display: "block" });
  }
  const floating = [];
  const images = [];
  for (const element of within.flatMap((tree) => [...tree.querySelectorAll("*")])) {
    if (element.ownerSVGElement || !element.checkVisibility()) continue;
    const style = getComputedStyle(element);
    const { position } = style;
    if ((style.opacity === "0" || style.visibility === "hidden") && awaitsScript(element, style)) {
      force(element, { transition: "none", animation: "none", opacity: "1", visibility: "visible", transform: "none" });
    }
    if (style.contentVisibility === "auto") force(element, { "content-visibility": "visible" });
    if (element.localName === "video" && !undo) element.pause();
    if (position === "fixed" && element === document.body) force(element, { position: "static" });
    else if (position === "fixed") floating.push([element, style]);
    else if (position === "sticky" && style.bottom !== "auto") force(element, { bottom: "auto" });
    else if (position === "absolute" && isPopup(element, style)) floating.push([element, style]);
    const { backgroundImage } = style;
    const painted = backgroundImage.includes("url(");
    if (painted && style.backgroundAttachment === "fixed") force(element, { "background-attachment": "scroll" });
    if (element === root || element === document.body) continue;
    if (painted || /^(img|canvas|video|svg)$/.test(element.localName)) images.push(element);
  }
  const boxes = images.map((image) => [image, image.getBoundingClientRect()]).filter(([, box]) => box.height >= 32);
  if (window === top) {
    // An overlay may lie under another one, so look again until none is left.
    for (let left = floating, found = true; found; ) {
      const overlays = left.filter(([element, style]) => isOverlay(element, style, boxes));
      for (const [element] of overlays) force(element, { display: "none" });
      left = left.filter((entry) => !overlays.includes(entry));
      found = overlays.length > 0;
      if (found) for (const child of document.body.children) unblur(child);
    }
  }
  const scroller = innerScroller();
  if (scroller) unroll(scroller);
  if (window === top) scrollTo({ top: 0, left: 0, behavior: "instant" });
  finishAnimations(within);
}

function unblur(element) {
  if (getComputedStyle(element).filter.includes("blur")) force(element, { filter: "none" });
}
