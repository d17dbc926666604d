// The address bar holds all of a view's state, so any view can be reloaded or shared.

export const param = (name) => new URLSearchParams(location.search).get(name);

/** An address that stays on the version being viewed. An array repeats its parameter. */
export function link(path, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ as_of: param("as_of"), ...params })) {
    for (const each of [value].flat()) if (each || each === 0) query.append(name, each);
  }
  return query.size ? `${path}?${query}` : path;
}

export const here = (changes) =>
  link(location.pathname, {
    ...Object.fromEntries(new URLSearchParams(location.search)),
    ...changes,
  });

/** Note a change that the view has already shown. */
export const remember = (changes) => history.replaceState(history.state, "", here(changes));

export function go(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  redraw();
}

export const redraw = () => dispatchEvent(new PopStateEvent("popstate"));
