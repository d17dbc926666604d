import { h } from "./dom.js";

/** A link to a run in the Dagster UI. A version that no job made has none. */
export const runLink = ({ dagster_url }, id) =>
  id &&
  h(
    "a",
    {
      href: `${dagster_url}/runs/${id}`,
      target: "_blank",
      rel: "noreferrer",
      title: "Needs `longtake dagster` to be running",
    },
    `Dagster run ${id.slice(0, 8)}`,
  );
