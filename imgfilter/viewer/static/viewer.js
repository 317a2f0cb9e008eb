addEventListener("keydown", (event) => {
  const query = document.querySelector("[name=q]");
  if (event.key === "/" && query && document.activeElement !== query) {
    event.preventDefault();
    query.select();
  }
});

document.querySelector("#copy")?.addEventListener("click", async ({ target }) => {
  const command = document.querySelector("#command");
  getSelection().selectAllChildren(command);
  await navigator.clipboard?.writeText(command.textContent); // a browser allows this only on loopback and HTTPS
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

// On a narrow screen a kept page opens as its sub-pages, unless the visitor asked for the whole or for a picture.
const phone = document.querySelector("#phone");
const isAsked = new URLSearchParams(location.search).has("whole") || location.hash.startsWith("#picture");
if (phone && !isAsked && matchMedia("(max-width: 600px)").matches) location.replace(phone.href);

// A picture and its box are shown side by side, whichever of the two was asked for.
const showPair = () => {
  for (const element of document.querySelectorAll(".paired")) element.classList.remove("paired");
  const number = /^#(?:picture|box)-(\d+)$/.exec(location.hash)?.[1];
  const [picture, box] = ["picture", "box"].map((kind) => document.getElementById(`${kind}-${number}`));
  for (const element of [picture, box]) element?.classList.add("paired");
  const sheet = box?.closest(".sheet");
  if (!sheet || sheet.scrollHeight <= sheet.clientHeight) return;
  picture.scrollIntoView({ block: "center" });
  const [inner, outer] = [box, sheet].map((element) => element.getBoundingClientRect());
  sheet.scrollTop += inner.top - outer.top - Math.max(0, (Math.min(outer.bottom, innerHeight) - outer.top - inner.height) / 2);
};
addEventListener("hashchange", showPair);
addEventListener("load", showPair);

const lab = document.querySelector("#lab");
if (lab) {
  const stages = document.querySelector("#stages");
  let pending;

  const complain = (text) => {
    stages.replaceChildren(Object.assign(document.createElement("p"), { className: "problem", textContent: text }));
    stages.ariaBusy = false;
  };

  const showStages = async () => {
    if (!lab.image.files.length) return;
    pending?.abort();
    const [{ name, size }] = lab.image.files;
    const most = Number(lab.dataset.mostBytes);
    if (size > most - 4096) return complain(`${name} is too large: the lab takes up to ${most / 2 ** 20} MB.`);
    pending = new AbortController();
    stages.ariaBusy = true;
    try {
      const response = await fetch("/lab", { method: "POST", body: new FormData(lab), signal: pending.signal });
      const text = await response.text();
      if (response.ok) stages.innerHTML = text;
      else complain(text);
    } catch (error) {
      if (error.name === "AbortError") return;
      complain("The viewer did not answer. It may have stopped.");
    }
    stages.ariaBusy = false;
  };

  const take = (event, { files }) => {
    if (!files.length) return;
    event.preventDefault();
    lab.image.files = files;
    showStages();
  };

  lab.addEventListener("change", showStages);
  const showValues = () => {
    for (const label of lab.querySelectorAll("[data-shows]")) label.textContent = lab[label.dataset.shows].value;
  };
  lab.addEventListener("input", showValues);
  // After Back, the browser puts the sliders and the file where they were, and tells nobody.
  addEventListener("pageshow", () => setTimeout(() => (showValues(), showStages())));

  const enlarged = document.querySelector("#enlarged");
  stages.addEventListener("click", ({ target }) => {
    const figure = target.closest("button")?.closest("figure");
    if (!figure) return;
    enlarged.querySelector("img").src = figure.querySelector("img").src;
    enlarged.querySelector("b").textContent = figure.querySelector("figcaption").textContent;
    enlarged.showModal();
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("paste", (event) => take(event, event.clipboardData));
}
