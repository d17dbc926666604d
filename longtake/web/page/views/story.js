// The story's tree, opened along the way to one chapter, and that chapter beside it.
import { get } from "../parts/api.js";
import { h, icon } from "../parts/dom.js";
import { evidence, timelineLink } from "../parts/evidence.js";
import { portrait } from "../parts/portraits.js";
import { link, param } from "../parts/route.js";
import { load } from "../parts/states.js";
import { subgraph } from "../parts/subgraph.js";
import { thumbnail } from "../parts/thumbnail.js";
import { called, counted, day, duration, sentence, when } from "../parts/words.js";

const LEVELS = {
  root: "Root",
  day: "Day",
  super_event: "Super event",
  macro_event: "Macro event",
  event: "Event",
};
const ROOT = "root";

// The address names the chapters above this one, since a chapter does not know its parent.
const address = (id, above) =>
  link(id === ROOT ? "/story" : `/story/${id}`, { within: above.slice(1).join() });
const heading = (node) =>
  node.level === "day"
    ? day(node.span.time, { weekday: "long", year: "numeric" })
    : sentence(node.title);
const during = ({ span }) => `${when(span)} · ${duration(span.end_s - span.start_s)}`;

function branch(node, above, opened, current) {
  const open = node.level !== "macro_event" && opened.get(node.id);
  const row = h(
    "a",
    {
      href: address(node.id, above),
      "aria-current": node.id === current && "page",
      class: open && "open",
    },
    h("span.twig", {}, node.level !== "macro_event" && icon("chevron")),
    h("span", {}, heading(node), node.level.endsWith("event") && h("span.muted", {}, during(node))),
  );
  return h(
    "li",
    {},
    row,
    open &&
      h(
        "ul",
        {},
        open.children.map((child) => branch(child, [...above, node.id], opened, current)),
      ),
  );
}

function keyEntities(ids, signal) {
  const slot = h(".cast");
  const one = (entity) =>
    h(
      "a",
      { href: link(`/entities/${entity.id}`), title: called(entity), "aria-label": called(entity) },
      portrait(entity),
    );
  load(slot, async () =>
    (await Promise.all(ids.slice(0, 8).map((id) => get(`/api/entities/${id}`, {}, signal)))).map(
      one,
    ),
  );
  return [h("h2", {}, "Key entities"), slot];
}

function chapters(node, above) {
  const card = (child) =>
    h(
      "li.tile",
      {},
      h(
        "a",
        { href: address(child.id, [...above, node.id]) },
        thumbnail(child.span),
        h("strong", {}, heading(child)),
        child.level !== "day" && h("span.muted", {}, during(child)),
        h("span.muted.summary", {}, child.summary),
      ),
    );
  return (
    node.children.length > 0 && [
      h("h2", {}, counted(node.children.length, "chapter")),
      h("ul.chapters", {}, node.children.map(card)),
    ]
  );
}

async function macroEvent(node, signal) {
  const graph = await get("/api/subgraph", { id: node.id }, signal);
  const shown = [
    { ...node, name: "The whole stretch" },
    ...graph.nodes
      .filter((each) => each.span)
      .sort((a, b) => (b.type === "event") - (a.type === "event")),
  ];
  const player = evidence(
    shown.map((each) => each.span),
    { signal, title: (_, at) => sentence(shown[at].name) },
  );
  return [
    player,
    graph.nodes.length > 0 && [
      h("h2", {}, "Subgraph"),
      subgraph(graph, (picked) => player.play(shown.indexOf(picked))),
    ],
  ];
}

export async function render({ id = ROOT, signal }) {
  const above = id === ROOT ? [] : [ROOT, ...(param("within")?.split(",").slice(0, 2) ?? [])];
  const chapter = (node) => get("/api/story", { node, depth: 1 }, signal);
  // A chapter above may have been replaced since the address was made.
  const [node, ...parents] = await Promise.all([
    chapter(id),
    ...above.map((each) => chapter(each).catch(() => null)),
  ]);
  const opened = new Map([node, ...parents].filter(Boolean).map((each) => [each.id, each]));
  const tree = h(
    "nav.panel.tree",
    { "aria-label": "Chapters" },
    h("ul", {}, opened.has(ROOT) && branch(opened.get(ROOT), [], opened, node.id)),
  );
  const body =
    node.level === "macro_event"
      ? await macroEvent(node, signal)
      : node.level === "event"
        ? evidence([node.span], { signal })
        : [
            node.key_entities.length > 0 && keyEntities(node.key_entities, signal),
            chapters(node, above),
          ];
  requestAnimationFrame(() => {
    const row = tree.querySelector("[aria-current]");
    tree.scrollTop = (row?.offsetTop ?? 0) - tree.clientHeight / 3;
    row?.focus({ preventScroll: true });
  });

  return [
    tree,
    h(
      "article",
      {},
      h(
        "header",
        {},
        h(
          "nav.crumbs.muted",
          { "aria-label": "Above this chapter" },
          parents.map(
            (each, at) =>
              each && [
                h(
                  "a",
                  { href: address(each.id, above.slice(0, at)) },
                  each.level === "super_event" ? LEVELS[each.level] : heading(each),
                ),
                " › ",
              ],
          ),
          LEVELS[node.level],
        ),
        h("h1", {}, heading(node)),
        node.span &&
          h(
            "p.muted",
            {},
            during(node),
            ` · ${node.cameras.join(", ") || node.span.camera} · `,
            h("a", { href: timelineLink(node.span) }, "Timeline"),
          ),
      ),
      h(
        "p.lead",
        {},
        node.summary,
        node.basis === "model" && [" ", h("span.badge", {}, "Written by a model")],
      ),
      node.themes.length > 0 &&
        h(
          ".chips",
          {},
          node.themes.map((theme) => h("span.badge", {}, theme)),
        ),
      body,
    ),
  ];
}
