// Runs before a page's own scripts, in their world, so that we can wait for its timers, know whether it could notice
// being scrolled, and see into its shadow trees. It answers "yes" to a question by cancelling that event.
(() => {
  const LONGEST_MS = 1500; // a later timer is a slide show or a poll, not the page being built
  const DEEPEST = 3; // so is a long chain of timers
  const { setTimeout: set, clearTimeout: clear, Event } = window;
  const pending = new Set();
  let depth = 0;
  let mayNotice = false;

  const forget = (id) => {
    if (pending.delete(id) && !pending.size) dispatchEvent(new Event("imgfilter-idle"));
  };
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== "function") return set(callback, delay, ...rest);
    if (window.event?.type === "scroll" && delay <= LONGEST_MS) delay = 0; // as if the reader paused at each step
    const level = depth + 1;
    const id = set(() => {
      depth = level;
      try {
        callback.apply(window, rest);
      } finally {
        depth = 0;
        forget(id);
      }
    }, delay);
    if (!(delay > LONGEST_MS) && level <= DEEPEST) pending.add(id);
    mayNotice ||= level > 1;
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => {
    clear(id);
    forget(id);
  };
  addEventListener("imgfilter-busy", (question) => pending.size && question.preventDefault());
  addEventListener("imgfilter-notices", (question) => {
    if (mayNotice || window.onscroll || document.onscroll) question.preventDefault();
  });

  const spy = (owner, name, counts = () => true) => {
    owner[name] = new Proxy(owner[name], {
      apply(method, self, given) {
        mayNotice ||= counts(given[0]);
        return Reflect.apply(method, self, given);
      },
    });
  };
  spy(EventTarget.prototype, "addEventListener", (type) => /^scroll|^contentvisibility/.test(type));
  spy(IntersectionObserver.prototype, "observe");
  spy(window, "requestAnimationFrame");
  spy(window, "setInterval");

  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (settings) {
    return attach.call(this, { ...settings, mode: "open" });
  };
})();
