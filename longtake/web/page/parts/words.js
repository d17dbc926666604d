// Times are shown as the camera's own clock read them, wherever the viewer is.

const two = (number) => String(Math.floor(number)).padStart(2, "0");
const zones = new Map();

export const fileName = (path) => path.split("/").at(-1);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const plain = (name) => name.replaceAll("_", " ");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const called = (entity) => entity.name || sentence(entity.description);

export function playerTime(seconds) {
  const whole = Math.abs(seconds) + 1e-3;
  const minutes =
    whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}`;
  return `${seconds <= -1 ? "-" : ""}${minutes}:${two(whole % 60)}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${seconds < 10 ? +seconds.toFixed(1) : Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800
    ? `${+(seconds / 3600).toFixed(1)} h`
    : `${Math.round(seconds / 86400)} days`;
}

/** The seconds that a zone's clocks are ahead of UTC at a Unix time. */
export function zoneOffset(seconds, timeZone) {
  if (!zones.has(timeZone))
    zones.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  const [, sign, hours, minutes] = zones
    .get(timeZone)
    .format(seconds * 1000)
    .match(/([+-])(\d\d):(\d\d)/) ?? [0, "+", 0, 0];
  return (sign === "-" ? -1 : 1) * (hours * 3600 + minutes * 60);
}

/** A Unix time as a zone's "YYYY-MM-DDTHH:MM:SS". */
export const local = (seconds, zone) =>
  new Date((seconds + zoneOffset(seconds, zone)) * 1000).toISOString().slice(0, 19);

export const day = (iso, more = {}) =>
  new Date(`${iso.slice(0, 10)}T00:00Z`).toLocaleDateString(undefined, {
    timeZone: "UTC",
    day: "numeric",
    month: "short",
    ...more,
  });

const yearIfOther = (iso) => (iso.startsWith(new Date().getFullYear()) ? {} : { year: "numeric" });
export const clock = (iso) => `${day(iso, yearIfOther(iso))}, ${iso.slice(11, 19)}`;
export const when = (span) => (span.time ? clock(span.time) : playerTime(span.start_s));

/** The time `at` seconds into a span's file. */
export function whenAt(span, at) {
  if (!span.time) return playerTime(at);
  const reading =
    Date.parse(span.time.replace(/(Z|[+-]\d\d:\d\d)$/, "Z")) + (at - span.start_s) * 1000;
  return clock(new Date(reading).toISOString());
}

export const published = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
