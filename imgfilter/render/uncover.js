// Shows some pictures alone, without the headlines, badges and shades that the page lays over them.

const ALONE = "data-imgfilter-alone";
const HIDE_ALL = `
  *:not(svg *), ::before, ::after { visibility: hidden !important; }
  *, ::before, ::after { transition: none !important; }
  ::marker { color: transparent !important; }`;
const PLAIN = `visibility: visible !important; opacity: 1 !important; box-shadow: none !important;
  outline: none !important; border-color: transparent !important; mix-blend-mode: normal !important;
  background-blend-mode: normal !important; -webkit-text-fill-color: transparent !important;
  text-shadow: none !important; text-decoration: none !important;`;
const DIMMING = /brightness|blur|opacity/;

/** The element at a path from the survey: each step is a child's index, or -1 for a shadow tree. */
const elementAt = (path) => path.reduce((at, step) => (step < 0 ? at?.shadowRoot : at?.children[step]), document);

/** The layers of a background, with each that is not the picture's own file left empty. */
function ownLayer(style) {
  const layers = style.backgroundImage.match(/(?:"(?:[^"\\]|\\.)*"|\((?:"(?:[^"\\]|\\.)*"|\([^()]*\)|[^()])*\)|[^,])+/g);
  const own = layers.findIndex((layer) => layer.includes("url("));
  return layers.map((layer, at) => (at === own ? layer : "none")).join(",");
}

/** The colour that shows through the clear parts of a picture. */
function backing(element) {
  for (let at = element; at; at = parentOf(at)) {
    const colour = getComputedStyle(at).backgroundColor;
    if (colour.startsWith("rgb(")) return colour;
  }
  return "transparent";
}

let coverAgain = () => {};

/** Hide all but these pictures, each a path and perhaps a pseudo-element, until `coverAgain` is called. */
function uncover(pictures) {
  coverAgain();
  const [rules, marked] = [[], new Map()];
  const selector = (element) => `[${ALONE}="${marked.get(element) ?? marked.set(element, marked.size).get(element)}"]`;
  const undimmed = [];
  for (const [path, pseudo] of pictures) {
    const element = elementAt(path);
    if (!element) continue;
    const style = getComputedStyle(element, pseudo);
    const layers = `background-image: ${ownLayer(style)} !important; background-color: ${backing(element)} !important;`;
    const filter = DIMMING.test(style.filter) ? "filter: none !important;" : "";
    const text = element.localName === "svg" ? "-webkit-text-fill-color: currentcolor !important;" : "";
    rules.push(`${selector(element)}${pseudo} { ${PLAIN} ${layers} ${filter} ${text} }`);
    for (let at = pseudo ? element : parentOf(element); at; at = parentOf(at)) {
      const { opacity, filter } = getComputedStyle(at);
      if (opacity !== "1" || DIMMING.test(filter)) undimmed.push(`${selector(at)} { opacity: 1 !important; filter: none !important; }`);
    }
  }
  const sheet = new CSSStyleSheet();
  // Among important rules, those of an earlier layer win, and any layer beats the page's own rules.
  sheet.replaceSync(`@layer imgfilter-shown { ${rules.join("")} ${undimmed.join("")} } @layer imgfilter { ${HIDE_ALL} }`);
  const within = trees();
  for (const [element, number] of marked) element.setAttribute(ALONE, number);
  for (const tree of within) tree.adoptedStyleSheets.push(sheet);
  coverAgain = () => {
    // Transitions stay off until the page is styled as before, so that nothing fades back in.
    sheet.replaceSync("*, ::before, ::after { transition: none !important; }");
    for (const element of marked.keys()) element.removeAttribute(ALONE);
    root.getBoundingClientRect();
    for (const tree of within) tree.adoptedStyleSheets = tree.adoptedStyleSheets.filter((other) => other !== sheet);
    coverAgain = () => {};
  };
}
