// The versions, how any two differ, and what is being indexed now.
import { get } from "../parts/api.js";
import { h, put } from "../parts/dom.js";
import { go, here, link, param } from "../parts/route.js";
import { runLink } from "../parts/runs.js";
import { empty, load } from "../parts/states.js";
import { clock, counted, duration, percent, published, sentence } from "../parts/words.js";

const PAGE = 30;
const SIGNS = { added: "+", changed: "~", removed: "−" };
const LISTS = { entities: "Entities", events: "Events", facts: "Other facts" };

const spaced = (label) => label.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

function progress(pulse, signal) {
  const panel = h(".panel.indexing");
  function show({ activity }) {
    if (!activity) return put(panel, h("span.muted", {}, "Nothing is being indexed now."));
    const { doing, done, total, started_at } = activity;
    const running = duration(Math.max((Date.now() - Date.parse(started_at)) / 1000, 0));
    put(
      panel,
      h("strong", {}, doing),
      h("progress", { "aria-label": doing, ...(total > 0 && { value: done, max: total }) }),
      h("span.muted", {}, total > 0 && `${percent(done / total)} · `, `running for ${running}`),
    );
  }
  show(pulse);
  addEventListener("pulse", (event) => show(event.detail), { signal });
  return panel;
}

function changes(diff) {
  const tally = ([label, counts]) =>
    h(
      "li",
      {},
      spaced(label),
      Object.keys(SIGNS).map(
        (kind) =>
          counts[kind] > 0 &&
          h("strong", { class: kind, title: kind }, SIGNS[kind] + counts[kind].toLocaleString()),
      ),
    );
  const change = (each) =>
    h(
      "li",
      {},
      h("span.sign", { class: each.change, title: each.change }, SIGNS[each.change]),
      h("a", { href: link(`/history/${each.id}`, { as_of: param("as_of") }) }, sentence(each.text)),
      h("span.muted", {}, [each.time && clock(each.time), each.camera].filter(Boolean).join(" · ")),
    );
  if (!Object.keys(diff.counts).length) return h("p.muted", {}, "The two hold the same facts.");
  return [
    h("ul.chips.tallies", {}, Object.entries(diff.counts).map(tally)),
    Object.entries(LISTS).map(
      ([key, title]) =>
        diff[key].length > 0 && [h("h3", {}, title), h("ul.changes", {}, diff[key].map(change))],
    ),
    diff.left_out > 0 && h("p.muted", {}, `${counted(diff.left_out, "more change")} not listed.`),
  ];
}

export async function render({ signal, pulse }) {
  const top = [h("h1.unseen", {}, "History"), progress(pulse, signal)];
  if (!pulse.version)
    return [
      top,
      empty(
        "history",
        "No version yet",
        "Each run of `longtake index PATH` that finds something new publishes one.",
      ),
    ];
  const log = await get("/api/log", { limit: PAGE, as_of: param("upto") }, signal);
  const viewed = Number(param("as_of")) || pulse.version;
  const to = Number(param("to")) || viewed;
  const from = Number(param("from") ?? to - 1);

  const entry = (each) =>
    h(
      "li",
      {},
      h(
        "a",
        {
          href: here({ from: null, to: each.version }),
          "aria-current": each.version === to && "true",
        },
        h("span.number", {}, each.version),
        h(
          "span.about",
          {},
          h(
            "strong",
            {},
            sentence(each.reason),
            " ",
            each.tags.map((tag) => h("span.badge", {}, tag)),
            each.version === viewed && h("span.badge", {}, "viewing"),
          ),
          each.causes.length > 0 && h("span", {}, sentence(each.causes.join(", "))),
          h("span.muted", {}, published(each.created_at)),
        ),
      ),
    );
  const field = (name, value, min) =>
    h("input", {
      type: "number",
      name,
      value,
      min,
      max: pulse.version,
      required: true,
      "aria-label": `${sentence(name)} version`,
    });
  const onsubmit = (event) => (
    event.preventDefault(),
    go(here(Object.fromEntries(new FormData(event.target))))
  );
  const [slot, oldest] = [h(".diff"), log.at(-1).version];
  load(slot, async () => changes(await get("/api/diff", { a: from, b: to, limit: 15 }, signal)));

  return [
    top,
    h(
      ".versions",
      {},
      h(
        "nav.panel",
        { "aria-label": "Versions" },
        h("ol", {}, log.map(entry)),
        h(
          ".row",
          {},
          param("upto") && h("a", { href: here({ upto: null }) }, "Newest"),
          oldest > 1 && h("a.push", { href: here({ upto: oldest - 1 }) }, "Older"),
        ),
      ),
      h(
        "section.panel",
        {},
        h(
          ".row",
          {},
          h("h2", {}, `Version ${to}`),
          h("span.push", {}, runLink(pulse, log.find((each) => each.version === to)?.run_id)),
          to !== viewed &&
            h(
              "button.primary",
              { onclick: () => go(here({ as_of: to === pulse.version ? null : to })) },
              "Switch to this version",
            ),
        ),
        h(
          "form.row",
          { onsubmit },
          "Changes from",
          field("from", from, 0),
          "to",
          field("to", to, 1),
          h("button", {}, "Compare"),
        ),
        slot,
      ),
    ),
  ];
}
