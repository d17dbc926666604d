// A macro event's subgraph. People, things and places stand on the left and events on the right,
// so each family of edges has its own space: left of the first, between them, right of the second.
import { h, put, svg } from "./dom.js";
import { counted, percent, plain, playerTime, sentence } from "./words.js";

const FAMILIES = {
  spatial_attribute: "Space and attributes",
  subject_object: "Subject and object",
  temporal_causal: "Time and cause",
};
const [WIDTH, NODE_PX, ROW_PX, MOST_EVENTS] = [920, 260, 56, 150];
const COLUMNS = { thing: 130, event: 530 };
// Of a family with more edges than this, only those of the node under the pointer are named.
const NAMED_EDGES = 6;

const column = (node) => (node.type === "event" ? "event" : "thing");

/** Events go down in order of time. Each thing is put level with its events, as far as there is room. */
function arrange(nodes, edges) {
  const events = nodes.filter((node) => node.type === "event");
  const rows = new Map(events.map((node, at) => [node.id, at]));
  const level = (node) => {
    const own = edges
      .filter((edge) => edge.source === node.id && rows.has(edge.target))
      .map((edge) => rows.get(edge.target));
    return own.length ? own.reduce((a, b) => a + b) / own.length : Infinity;
  };
  const things = nodes
    .filter((node) => node.type !== "event")
    .map((node) => [level(node), node])
    .sort((a, b) => a[0] - b[0] || 0);
  const count = Math.max(events.length, things.length);
  let last = -1;
  things.forEach(([wanted, node], at) =>
    rows.set(node.id, (last = Math.max(last + 1, Math.min(wanted, count - things.length + at)))),
  );
  return {
    places: new Map(
      nodes.map((node) => [
        node.id,
        { x: COLUMNS[column(node)], y: (rows.get(node.id) + 0.5) * ROW_PX },
      ]),
    ),
    height: count * ROW_PX,
  };
}

function curve(from, to) {
  if (from.x !== to.x) {
    const [start, end] = from.x < to.x ? [from.x + NODE_PX, to.x] : [from.x, to.x + NODE_PX];
    const middle = (start + end) / 2;
    return {
      d: `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}`,
      x: middle,
      y: (from.y + to.y) / 2,
    };
  }
  const [x, side] = from.x === COLUMNS.thing ? [from.x, -1] : [from.x + NODE_PX, 1];
  const reach = side * (20 + 100 * Math.tanh(Math.abs(to.y - from.y) / 400));
  const nudge = Math.sign(to.y - from.y) * 7;
  const d = `M${x} ${from.y + nudge}C${x + reach} ${from.y + nudge} ${x + reach} ${to.y - nudge} ${x} ${to.y - nudge}`;
  return { d, x: x + side * Math.max(Math.abs(reach) * 0.75, 40), y: (from.y + to.y) / 2 };
}

/** `onpick(node)` is called for a node that has footage. */
export function subgraph(graph, onpick) {
  const events = graph.nodes.filter((node) => node.type === "event");
  const nodes = graph.nodes.filter((node) => events.indexOf(node) < MOST_EVENTS);
  const { places, height } = arrange(nodes, graph.edges);
  const names = new Map(nodes.map((node) => [node.id, node.name]));
  // Edges of one family between the same two nodes share a line.
  const bundles = Map.groupBy(
    graph.edges.filter((edge) => places.has(edge.source) && places.has(edge.target)),
    (edge) => [edge.family, ...[edge.source, edge.target].sort()].join(),
  );
  const families = Map.groupBy(bundles.values(), ([edge]) => edge.family);
  const lines = [...bundles.values()].map((own) => {
    const [{ family, source, target }] = own;
    const { d, x, y } = curve(places.get(source), places.get(target));
    const words = [...new Set(own.map((edge) => plain(edge.predicate)))];
    const element = svg(
      "g",
      { class: family },
      svg("path", { d, "marker-end": `url(#${family})` }),
      svg(
        "text",
        { x, y },
        words.map((word, at) =>
          svg("tspan", { x, dy: at ? 13 : 4 - 6.5 * (words.length - 1) }, word),
        ),
      ),
    );
    element.classList.toggle(
      "claimed",
      own.every((edge) => edge.basis === "model"),
    );
    element.classList.toggle("named", families.get(family).length <= NAMED_EDGES);
    return { element, ends: [source, target] };
  });

  const picture = h(".graph", {
    style: { width: `${WIDTH}px`, height: `${height}px` },
  });
  const light = (id) => () => {
    picture.classList.toggle("focused", Boolean(id));
    for (const { element, ends } of lines) element.classList.toggle("lit", ends.includes(id));
  };
  const box = (node) => {
    const own = graph.edges.filter((edge) => edge.source === node.id);
    const values = [...new Set(own.filter((edge) => edge.value).map((edge) => plain(edge.value)))];
    const [first, second] =
      node.type === "event"
        ? [
            `${plain(node.kind)} · ${node.span.time?.slice(11, 19) ?? playerTime(node.span.start_s)}`,
            sentence(node.name),
          ]
        : [node.name, values.join(", ") || node.type];
    const said = own.map(
      (edge) =>
        `${plain(edge.predicate)}: ${edge.value ?? names.get(edge.target)} (${percent(edge.confidence)}, ${edge.basis})`,
    );
    const { x, y } = places.get(node.id);
    return h(
      "button.node",
      {
        class: `${node.type} ${node.basis === "model" ? "claimed" : ""}`,
        title: [node.name, ...said].join("\n"),
        style: { left: `${x}px`, top: `${y}px`, width: `${NODE_PX}px` },
        onclick: () => node.span && onpick(node),
        onpointerenter: light(node.id),
        onfocus: light(node.id),
        onpointerleave: light(null),
        onblur: light(null),
      },
      h("strong", {}, sentence(first)),
      h("span.muted", {}, second),
    );
  };
  const arrow = (family) =>
    svg(
      "marker",
      {
        id: family,
        class: family,
        viewBox: "0 0 8 8",
        refX: 8,
        refY: 4,
        markerWidth: 5,
        markerHeight: 5,
        orient: "auto",
      },
      svg("path", { d: "M0 0L8 4L0 8z" }),
    );
  put(
    picture,
    svg(
      "svg",
      { width: WIDTH, height, "aria-hidden": "true" },
      Object.keys(FAMILIES).map(arrow),
      lines.map((line) => line.element),
    ),
    nodes.map(box),
  );

  const toggle = ([family, text]) =>
    h(
      "label",
      { class: family },
      h("input", {
        type: "checkbox",
        checked: true,
        onchange: () => picture.classList.toggle(`without-${family}`),
      }),
      text,
    );
  return h(
    ".panel.subgraph",
    {},
    h(
      ".row",
      {},
      Object.entries(FAMILIES).map(toggle),
      h("span.muted.push", {}, "Point at a node to name its edges. Dashed is a model's claim."),
    ),
    h(".sheet", {}, picture),
    events.length > MOST_EVENTS &&
      h("p.muted", {}, `${counted(events.length - MOST_EVENTS, "later event")} not drawn.`),
  );
}
