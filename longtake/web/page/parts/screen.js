// One camera's picture. It is fed four seconds at a time, so it plays across files and gaps.
import { get, request } from "./api.js";
import { h, put } from "./dom.js";
import { link } from "./route.js";
import { absence } from "./thumbnail.js";

const SEGMENT_S = 4;
const BOXES_S = 60;
const KEPT_S = 60;
const TYPE = 'video/mp4; codecs="avc1.42E028, mp4a.40.2"';

const once = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

function boxAt({ times_s, boxes_xyxy, end_s }, time) {
  if (time < times_s[0] - 0.05 || time > end_s) return null;
  const next = times_s.findIndex((each) => each > time);
  if (next <= 0) return boxes_xyxy.at(next);
  const share = (time - times_s[next - 1]) / (times_s[next] - times_s[next - 1]);
  return boxes_xyxy[next - 1].map((side, at) => side + share * (boxes_xyxy[next][at] - side));
}

export class Screen {
  #source = new (window.MediaSource ?? window.ManagedMediaSource)();
  #buffer = null;
  #loading = null;
  #footage = new Map();
  #boxes = new Map();
  #ending = new AbortController();
  failed = "";

  /** `id` is a recording or a camera. Without `tracks`, all that moves gets a box. */
  constructor({ id, camera, from, to, tracks, px }) {
    Object.assign(this, {
      id,
      tracks,
      px,
      base: Math.floor(from / SEGMENT_S) * SEGMENT_S,
      time: from,
    });
    this.video = h("video", {
      playsinline: true,
      disableremoteplayback: true,
      "aria-label": camera,
    });
    this.video.muted = true;
    this.video.src = URL.createObjectURL(this.#source);
    this.note = h(".note");
    this.picture = h(".picture", {}, this.video, this.note, h("span.camera", {}, camera));
    this.element = h(".screen", {}, this.picture);
    this.video.onresize = () =>
      this.picture.style.setProperty("--shape", this.video.videoWidth / this.video.videoHeight);
    this.video.onerror = () => (this.failed = "This browser cannot play H.264 video.");
    once(this.#source, "sourceopen").then(() => {
      URL.revokeObjectURL(this.video.src);
      if (!this.#source.constructor.isTypeSupported(TYPE)) return this.video.onerror();
      this.#source.duration = to - this.base + 2 * SEGMENT_S;
      this.#buffer = this.#source.addSourceBuffer(TYPE);
      this.feed(0);
    });
  }

  get ready() {
    return !this.video.seeking && this.video.readyState >= HTMLMediaElement.HAVE_FUTURE_DATA;
  }

  seek(time) {
    this.time = time;
    this.video.currentTime = time - this.base;
    if (!this.video.error) this.failed = "";
  }

  /** Fetch the first segment that is lacking between now and `ahead` seconds on. */
  feed(ahead) {
    if (!this.#buffer || this.failed) return;
    const [now, { buffered }] = [this.time - this.base, this.video];
    const has = (at) =>
      Array.from(buffered, (_, i) => buffered.start(i) <= at && at < buffered.end(i)).includes(
        true,
      );
    let wanted = Math.floor(now / SEGMENT_S) * SEGMENT_S;
    while (has(wanted + SEGMENT_S / 2)) wanted += SEGMENT_S;
    if (this.#loading) {
      if (this.#loading.at !== wanted) this.#loading.abort();
    } else if (wanted <= now + Math.max(ahead, 0.5) && wanted < this.#source.duration) {
      this.#load(wanted).finally(() => (this.#loading = null));
    }
  }

  async #load(at) {
    this.#loading = Object.assign(new AbortController(), { at });
    const signal = AbortSignal.any([this.#loading.signal, this.#ending.signal]);
    try {
      const response = await request(
        `/media/${this.id}/segment.mp4`,
        { start_s: this.base + at, px: this.px },
        { signal },
      );
      const content = await response.arrayBuffer();
      if (at > KEPT_S) {
        this.#buffer.remove(0, at - KEPT_S);
        await once(this.#buffer, "updateend");
      }
      this.#buffer.timestampOffset = at;
      this.#buffer.appendBuffer(content);
      await once(this.#buffer, "updateend");
    } catch (error) {
      if (!signal.aborted) this.failed ||= error.message;
    }
  }

  #footageAt(time) {
    const start_s = Math.floor(time / BOXES_S) * BOXES_S;
    if (!this.#footage.has(start_s)) {
      this.#footage.set(start_s, null);
      if (this.#footage.size > 20) this.#footage.delete(this.#footage.keys().next().value);
      get(
        `/media/${this.id}/footage`,
        { start_s, end_s: start_s + BOXES_S, track: this.tracks },
        this.#ending.signal,
      ).then(
        (footage) => this.#footage.set(start_s, footage),
        () => setTimeout(() => this.#footage.delete(start_s), 5000),
      );
    }
    return this.#footage.get(start_s);
  }

  draw() {
    // The picture comes first: boxes are asked for only once it is there.
    const footage =
      this.video.readyState > HTMLMediaElement.HAVE_METADATA ? this.#footageAt(this.time) : null;
    if (footage && !this.video.paused) this.#footageAt(this.time + 5);
    // Recorders drop a frame or two between files.
    const near = (slack) =>
      footage?.files.find(
        (each) => each.start_s - slack <= this.time && this.time < each.end_s + slack,
      );
    this.file = near(0) ?? near(0.2);
    const note =
      this.failed || (footage && (this.file ? absence(this.file.source) : "No footage")) || "";
    if (this.note.textContent !== note) put(this.note, note);
    this.element.classList.toggle("loading", !this.ready && !this.failed);

    const shown = new Map(
      (note ? [] : (footage?.tracks ?? [])).map((track) => [track, boxAt(track, this.time)]),
    );
    for (const [track, element] of this.#boxes) {
      if (!shown.get(track)) (element.remove(), this.#boxes.delete(track));
    }
    for (const [track, box] of shown) {
      if (!box) continue;
      if (!this.#boxes.has(track)) {
        const attributes = {
          href: link(`/entities/${track.entity}`),
          tabindex: -1,
          title: `Open this ${track.label}`,
        };
        this.#boxes.set(track, this.picture.appendChild(h("a.box", attributes)));
      }
      const insets = [box[1], 1 - box[2], 1 - box[3], box[0]];
      this.#boxes.get(track).style.inset = insets.map((share) => `${share * 100}%`).join(" ");
    }
  }

  close() {
    this.#ending.abort();
    this.#buffer = null;
    this.video.removeAttribute("src");
    this.video.load();
  }
}
