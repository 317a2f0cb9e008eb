// Keeps a stored page from leaving for the live site. Refusing the request would be too late: parsing has stopped by then.
if (window === top) {
  window.navigation?.addEventListener("navigate", (event) => {
    const { sameDocument, url } = event.destination;
    const isNeighbour = new URL(url).hostname.endsWith(".invalid") && event.navigationType !== "reload";
    if (!sameDocument && !isNeighbour) event.preventDefault();
  });
}
