// The cameras that play on the timeline, each with a tick box beside its lane.
import { h, put } from "./dom.js";
import { param, remember } from "./route.js";
import { Screen } from "./screen.js";

const SHOWN_AT_FIRST = 4;
const GAP_PX = 6;

export function wallOf(player, scene, lanes) {
  const element = h(".wall");
  const named = param("cameras")?.split(",").map(Number);
  const asked = lanes.filter((lane) => lane.camera === param("id"));
  const first = named
    ? lanes.filter((_, at) => named.includes(at))
    : [...new Set([...asked, ...lanes])].slice(0, SHOWN_AT_FIRST);
  const boxes = new Map(
    lanes.map((lane) => [
      lane.id,
      h("input", { type: "checkbox", checked: first.includes(lane), onchange: update }),
    ]),
  );

  function update() {
    const chosen = lanes.filter((lane) => boxes.get(lane.id).checked);
    const px = chosen.length > 2 ? 480 : 960;
    player.show(
      chosen.map(
        ({ id, camera }) =>
          player.screens.find((screen) => screen.id === id && screen.px >= px) ??
          new Screen({ id, camera, from: scene.from_s, to: scene.to_s, px }),
      ),
    );

    arrange();
    put(
      element,
      chosen.length
        ? player.screens.map((screen) => screen.element)
        : h("p.muted", {}, "Tick a camera to watch it."),
    );
    remember({ cameras: chosen.map((lane) => lanes.indexOf(lane)).join() || "none" });
  }

  /** Size the pictures to fill the wall. */
  function arrange() {
    const count = player.screens.length || 1;
    const shapes = player.screens
      .map(({ video }) => video.videoWidth / video.videoHeight)
      .filter(Boolean);
    const shape = shapes.length ? Math.max(...shapes) : 16 / 9;
    const share = (length, parts) => (length + GAP_PX) / parts - GAP_PX;
    const width = (columns) =>
      Math.min(
        share(element.clientWidth, columns),
        share(element.clientHeight, Math.ceil(count / columns)) * shape,
      );
    const widths = Array.from({ length: count }, (_, at) => width(at + 1));
    // Side by side is easier to follow than stacked, and worth a slightly smaller picture.
    const chosen = widths.findLast((each) => each >= 0.8 * Math.max(...widths));
    element.style.setProperty("--width", `${Math.floor(chosen) - 1}px`);
    element.style.setProperty("--cell", shape);
  }

  function include({ id }) {
    if (boxes.get(id).checked) return;
    boxes.get(id).checked = true;
    update();
  }

  update();
  new ResizeObserver(arrange).observe(element);
  element.addEventListener("resize", arrange, true);
  const names = h(
    ".names",
    {},
    lanes.map((lane) =>
      h("label", { title: lane.camera }, boxes.get(lane.id), h("span", {}, lane.camera)),
    ),
  );
  return { element, names, include };
}
