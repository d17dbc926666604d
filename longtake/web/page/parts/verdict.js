import { h } from "./dom.js";
import { percent } from "./words.js";

const STATUSES = {
  answered: "Answered",
  not_found: "Not found",
  not_covered: "No footage of that",
  unsure: "Unsure",
};

/** An answer, how sure it is, and how it was reached. */
export function verdict(answer, ...links) {
  const reading = answer.reading || answer.steps[0];
  return h(
    "section.panel.verdict",
    { class: answer.status, "aria-label": "Answer", role: "status" },
    h(
      ".row",
      {},
      h("span.badge.status", {}, STATUSES[answer.status]),
      h(
        "span.confidence",
        {},
        h("meter", { value: answer.confidence, "aria-label": "Confidence" }),
        `${percent(answer.confidence)} confidence`,
      ),
      h("span.muted.push", {}, `Version ${answer.version}`),
      links,
    ),
    h("p.text", {}, answer.text),
    reading &&
      h("p.reading", {}, h("span.muted", {}, "Read as "), reading.replace(/^Read as /, "")),
    answer.inference && h("p.muted", {}, "This is an inference, and goes beyond what was seen."),
    h(
      "details",
      {},
      h("summary", {}, "Steps"),
      h(
        "ol.steps",
        {},
        answer.steps.map((step) => h("li", {}, step)),
      ),
    ),
  );
}
