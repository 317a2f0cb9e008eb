addEventListener("keydown", (event) => {
  const query = document.querySelector("[name=q]");
  if (event.key === "/" && query && document.activeElement !== query) {
    event.preventDefault();
    query.select();
  }
});

// Splitting takes a browser on the server, so only a narrow screen asks for it.
const phone = document.querySelector(".phone");
if (phone) {
  const narrow = matchMedia("(max-width: 600px)");
  narrow.onchange = () => (narrow.matches ? (phone.src = phone.dataset.src) : phone.removeAttribute("src"));
  narrow.onchange();
}

const lab = document.querySelector("#lab");
if (lab) {
  const stages = document.querySelector("#stages");
  let pending;

  const complain = (text) =>
    stages.replaceChildren(Object.assign(document.createElement("p"), { className: "problem", textContent: text }));

  const showStages = async () => {
    if (!lab.image.files.length) return;
    pending?.abort();
    pending = new AbortController();
    stages.ariaBusy = true;
    try {
      const response = await fetch("/lab", { method: "POST", body: new FormData(lab), signal: pending.signal });
      const text = await response.text();
      if (response.ok) stages.innerHTML = text;
      else complain(text);
    } catch (error) {
      if (error.name === "AbortError") return;
      complain("The viewer did not answer. It may have stopped, or the file is past its limit of 200 MB.");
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
  lab.addEventListener("input", () => {
    for (const label of lab.querySelectorAll("[data-shows]")) label.textContent = lab[label.dataset.shows].value;
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("paste", (event) => take(event, event.clipboardData));
}
