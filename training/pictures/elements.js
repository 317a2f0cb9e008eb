// Lists what may paint a picture in a band of the page, and marks it so that a layer at a time can be hidden.
// Boxes are in CSS pixels from the band's top left corner.
([top, height]) => {
  const band = [0, 0, innerWidth, height], root = document.documentElement;
  const boxOf = rect => [rect.left, rect.top - top, rect.right, rect.bottom - top];
  const within = (box, outer) => box.map((side, k) => Math.min(Math.max(side, outer[k % 2]), outer[2 + k % 2]));
  const isEmpty = box => box[2] - box[0] < 2 || box[3] - box[1] < 2;
  const isRoot = element => element === root || element === document.body;
  const isShown = element => element.checkVisibility({opacityProperty: true, visibilityProperty: true});

  function unclipped(element, box) {
    for (let outer = element.parentElement; outer && !isRoot(outer); outer = outer.parentElement) {
      const style = getComputedStyle(outer);
      const escapes = element.offsetParent && !outer.contains(element.offsetParent)
        && getComputedStyle(element).position === "absolute";
      if (style.overflow !== "visible" && style.display !== "inline" && !escapes)
        box = within(box, boxOf(outer.getBoundingClientRect()));
    }
    return within(box, band);
  }

  function contentBox(element, style) {
    const inset = side => parseFloat(style[`border${side}Width`]) + parseFloat(style[`padding${side}`]);
    const [x0, y0, x1, y1] = boxOf(element.getBoundingClientRect());
    return [x0 + inset("Left"), y0 + inset("Top"), x1 - inset("Right"), y1 - inset("Bottom")];
  }

  function isTiled(style, address, box) {
    if (style.backgroundRepeat.startsWith("no-repeat") || /cover|%/.test(style.backgroundSize)) return false;
    const tile = Object.assign(new Image(), {src: address});
    return (style.backgroundRepeat !== "repeat-y" && box[2] - box[0] > 1.6 * tile.naturalWidth)
      || (style.backgroundRepeat !== "repeat-x" && box[3] - box[1] > 1.6 * tile.naturalHeight);
  }

  const elements = [], frames = [], lines = [];
  for (const element of document.querySelectorAll("*:not(svg *, [data-no-picture])")) {
    const outer = boxOf(element.getBoundingClientRect());
    if (!isRoot(element) && (isEmpty(within(outer, band)) || !isShown(element))) continue;
    const add = (layer, box, address) => {
      const file = address.startsWith("data:") ? "" : address.split("/").at(-1);
      const names = [file, element.id, element.getAttribute("class"), element.parentElement?.getAttribute("class")];
      if (!isEmpty(box)) elements.push({layer, box, names: names.join(" ")});
    };
    const isDrawing = element.matches("object[data$='.svg'], embed[src$='.svg']");
    if (element.matches("img") && !element.naturalWidth) {
      element.style.setProperty("opacity", "0", "important");
    } else if (isDrawing || element.matches("img, svg, canvas, video, input[type=image]")) {
      element.setAttribute("data-front", "");
      add("front", unclipped(element, contentBox(element, getComputedStyle(element))), element.currentSrc || "");
    } else if (element.matches("iframe, frame, object, embed")) {
      frames.push(unclipped(element, outer));
    }
    for (const part of ["", "before", "after"]) {
      const style = getComputedStyle(element, part && `::${part}`);
      const address = style.backgroundImage.match(/url\("(.*?)"\)/)?.[1];
      if (!address || (part && style.content === "none")) continue;
      const box = isRoot(element) ? band : unclipped(element, outer);
      const layer = isRoot(element) || outer[3] - outer[1] > 1200 || isTiled(style, address, outer) ? "backdrop" : "back";
      element.setAttribute(`data-background${part}`, layer);
      add(layer, box, address);
    }
  }

  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (walker.nextNode()) {
    if (!walker.currentNode.data.trim() || walker.currentNode.parentElement.closest("svg")) continue;
    range.selectNode(walker.currentNode);
    lines.push(...[...range.getClientRects()].map(rect => within(boxOf(rect), band)).filter(box => !isEmpty(box)));
  }
  return {elements, frames, lines};
}
