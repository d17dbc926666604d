// One entity: its path across the cameras, its sightings, and the corrections that it takes.
import { get } from "../parts/api.js";
import { h, put, svg } from "../parts/dom.js";
import { evidence } from "../parts/evidence.js";
import { portrait, tabs, whereSeen } from "../parts/portraits.js";
import { link, redraw, remember } from "../parts/route.js";
import { correct, load, readOnly } from "../parts/states.js";
import { called, counted, day, duration, percent, sentence, when } from "../parts/words.js";

const [STOP_PX, ROW_PX, MOST_STOPS, MOST_DOUBTS] = [150, 52, 200, 12];
const LINKS = {
  geometry: "Same place in both views",
  scene: "Same scene",
  route: "Usual route",
  appearance: "Looks alike",
  user: "Confirmed by you",
};

async function apply(verb, body, done) {
  if (!(await correct(`/api/entity/${verb}`, body, done))) return;
  remember({ play: null });
  redraw();
}

/** A row for each camera, and a stop for each sighting, in order. */
function path(all, play) {
  const sightings = all.slice(0, MOST_STOPS);
  const cameras = [...new Set(sightings.map((each) => each.camera))];
  const [x, y] = [
    (at) => 8 + at * STOP_PX,
    (at) => (cameras.indexOf(sightings[at].camera) + 0.5) * ROW_PX,
  ];
  const size = { width: x(sightings.length), height: cameras.length * ROW_PX };
  const legs = sightings.slice(1).map((_, at) =>
    svg("path", {
      d: `M${x(at + 1) - 30} ${y(at)}C${x(at + 1) - 12} ${y(at)} ${x(at + 1) - 18} ${y(at + 1)} ${x(at + 1)} ${y(at + 1)}`,
    }),
  );
  const stops = sightings.map((each, at) =>
    h(
      "button",
      { onclick: () => play(at), style: { left: `${x(at)}px`, top: `${y(at)}px` } },
      each.time?.slice(11, 19) ?? when(each),
      h("span.muted", {}, each.time && `${day(each.time)} · `, duration(each.end_s - each.start_s)),
    ),
  );
  return h(
    ".panel.path",
    {},
    h(
      ".rows",
      {},
      cameras.map((camera) => h("span", { title: camera }, camera)),
    ),
    h(".stops", {}, svg("svg", { ...size, "aria-hidden": "true" }, legs), stops),
  );
}

function doubt(entity, { entity: id, basis, confidence }, signal) {
  const card = h("li.panel.doubted");
  const settle = (verb, done) => () => apply(verb, { first: entity.id, second: id }, done);
  load(card, async () => {
    const other = await get(`/api/entities/${id}`, {}, signal);
    const href = link(`/entities/${id}`);
    return [
      portrait(entity),
      h("a", { href, tabindex: -1, "aria-hidden": "true" }, portrait(other)),
      h(
        ".about",
        {},
        h("a", { href }, called(other)),
        h("span.muted", {}, whereSeen(other)),
        h("span.muted", {}, `${LINKS[basis] ?? basis} · ${percent(confidence)}`),
        h(
          ".row",
          {},
          h("button.small", { ...readOnly(), onclick: settle("accept", "Merged.") }, "Same"),
          h(
            "button.small",
            { ...readOnly(), onclick: settle("reject", "Kept apart.") },
            "Different",
          ),
        ),
      ),
    ];
  });
  return card;
}

export async function render({ id, signal }) {
  const entity = await get(`/api/entities/${encodeURIComponent(id)}`, {}, signal);
  const { sightings } = entity;
  const name = h("input", {
    value: entity.name,
    maxlength: 200,
    placeholder: "Give a name",
    "aria-label": "Name",
    ...readOnly(),
  });
  const rename = (event) => (
    event.preventDefault(),
    apply(
      "name",
      { entity: id, name: name.value },
      name.value.trim() ? "Named." : "The name is removed.",
    )
  );

  const [moving, actions] = [new Set(), h(".actions")];
  const split = () => apply("split", { entity: id, tracks: [...moving] }, "Split.");
  const beside = (span) =>
    sightings.length > 1 &&
    h("input", {
      type: "checkbox",
      title: "This is someone or something else",
      "aria-label": `Split off ${span.camera} at ${when(span)}`,
      ...readOnly(),
      onchange(event) {
        moving[event.target.checked ? "add" : "delete"](span.track);
        put(
          actions,
          moving.size > 0 && [
            h("span", {}, `${counted(moving.size, "sighting")} chosen`),
            h(
              "button.primary",
              { disabled: moving.size === sightings.length, onclick: split },
              "Split off",
            ),
          ],
        );
      },
    });
  const title = ({ link_basis, link_confidence }) =>
    LINKS[link_basis] &&
    (link_basis === "user" ? LINKS.user : `${LINKS[link_basis]} · ${percent(link_confidence)}`);
  const seen = evidence(sightings, { signal, beside, title });
  const doubts = entity.possibly_same.toSorted((a, b) => b.confidence - a.confidence);

  return [
    tabs("entities"),
    h(
      "header.who",
      {},
      portrait(entity),
      h(
        "div",
        {},
        h("h1", {}, called(entity)),
        h(
          "p.muted",
          {},
          entity.name && `${sentence(entity.description)} · `,
          counted(sightings.length, "sighting"),
          " · ",
          h("code", {}, id),
        ),
        h("form.row", { onsubmit: rename }, name, h("button", readOnly(), "Save name")),
      ),
    ),
    doubts.length > 0 && [
      h("h2", {}, "Possibly the same ", h("span.muted", {}, doubts.length)),
      h(
        "ul.doubts",
        {},
        doubts.slice(0, MOST_DOUBTS).map((each) => doubt(entity, each, signal)),
      ),
    ],
    sightings.length > 1 && [
      h(
        "h2",
        {},
        "Path ",
        sightings.length > MOST_STOPS && h("span.muted", {}, `first ${MOST_STOPS} sightings`),
      ),
      path(sightings, seen.play),
    ],
    h(
      "h2",
      {},
      "Sightings ",
      sightings.length > 1 && h("span.muted", {}, "tick any that do not belong"),
    ),
    seen,
    actions,
  ];
}
