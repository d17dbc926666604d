// Elements are built, never parsed, so text from the memory cannot become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      for (const rule of Object.entries(value)) element.style.setProperty(...rule);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Arrays are flattened; null, false and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function builder(create) {
  return (selector, attributes, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = fill(create(tag || "div"), attributes, children);
    element.classList.add(...classes);
    return element;
  };
}

/** h("a.card", {href}, "text") */
export const h = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const ICONS = {
  ask: "M4 5h16v11h-9l-5 4v-4H4z",
  timeline: "M3 6h9M15 6h6M3 12h4M10 12h11M3 18h12M18 18h3",
  entities: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c0-8 16-8 16 0",
  story: "M4 4h9v4H4zM11 10h9v4h-9zM11 17h9v4h-9zM7 8v11h4M7 12h4",
  history: "M3 12a9 9 0 1 0 3-6.7L3 8M3 3v5h5M12 7v5l4 2",
  play: "M7 4l13 8l-13 8z",
  pause: "M7 5h2v14H7zM15 5h2v14h-2z",
  loud: "M4 9h4l5-4v14l-5-4H4zM17 8c3 2 3 6 0 8",
  mute: "M4 9h4l5-4v14l-5-4H4zM17 9l5 6M22 9l-5 6",
  previous: "M18 5l-9 7l9 7zM5 5v14",
  next: "M6 5l9 7l-9 7zM19 5v14",
  plus: "M5 12h14M12 5v14",
  minus: "M5 12h14",
  photo: "M3 5h18v14H3zM3 16l5-5l5 5l3-3l5 4M16 9h.01",
  theme: "M20 14a8 8 0 1 1-10-10a7 7 0 0 0 10 10z",
  keys: "M2 6h20v12H2zM6 10h.01M10 10h.01M14 10h.01M18 10h.01M8 14h8",
  download: "M12 4v11M7 11l5 5l5-5M4 20h16",
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  alert: "M12 3l10 18H2zM12 10v5M12 18h.01",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  chevron: "M9 6l6 6l-6 6",
  zones: "M5 6l13-2l3 11l-9 6l-9-6z",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h(
    "button.quiet.square",
    { type: "button", "aria-label": label, title: label, onclick },
    icon(name),
  );

// Space presses a control that the keyboard reached. After a click it belongs to the player.
let clicked = false;
addEventListener("pointerdown", () => (clicked = true), true);
addEventListener("keydown", (event) => (clicked &&= event.key !== "Tab"), true);

/** Bind single keys, except while the user types or works a control that needs that key. */
export function hotkeys(keys, signal) {
  const handle = (event) => {
    const typing = event.target.closest("input:not([type=checkbox], [type=range]), select, dialog");
    const pressing =
      event.key === " " && !clicked && event.target.closest("button, summary, [type=checkbox]");
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!keys[event.key] || typing || pressing || modified || event.defaultPrevented) return;
    event.preventDefault();
    keys[event.key](event);
  };
  document.addEventListener("keydown", handle, { signal });
}
