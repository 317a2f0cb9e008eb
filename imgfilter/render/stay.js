// Keeps a stored page from leaving for the live site. By the time of the request, parsing would have stopped.
if (window === top) {
  window.navigation?.addEventListener("navigate", (event) => {
    const { sameDocument, url } = event.destination;
    const isNeighbour = new URL(url).hostname.endsWith(".invalid") && event.navigationType !== "reload";
    if (!sameDocument && !isNeighbour) event.preventDefault();
  });
}
