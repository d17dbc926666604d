// Keeps any number of screens on one clock. When one has to wait for footage, all wait.
import { h, hotkeys, icon, iconButton, put } from "./dom.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const TICK_MS = 33;
// A screen further than this from the first is moved; a nearer one catches up by speed.
const ADRIFT_S = 0.5;

export class Player {
  screens = [];
  playing = false;
  speed = 1;

  constructor({ from, to, time, ontick, signal }) {
    Object.assign(this, { from, to, time, ontick });
    this.playButton = iconButton("play", "Play", () => this.toggle());
    this.soundButton = iconButton("mute", "Turn the sound on", () => this.sound(!this.loud));
    this.speedMenu = h(
      "select.quiet",
      { "aria-label": "Speed", onchange: (event) => (this.speed = Number(event.target.value)) },
      SPEEDS.map((speed) => h("option", { value: speed, selected: speed === 1 }, `${speed}×`)),
    );
    const step = (direction) => (event) =>
      this.seek(this.time + direction * (event.shiftKey ? 1 : 5));
    const frame = (direction) => () => (this.toggle(false), this.seek(this.time + direction * 0.1));
    const keys = {
      " ": () => this.toggle(),
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      ",": frame(-1),
      ".": frame(1),
    };
    hotkeys({ ...keys, m: () => this.sound(!this.loud) }, signal);
    const ticking = setInterval(() => this.#tick(), TICK_MS);
    signal.addEventListener("abort", () => (clearInterval(ticking), this.show([])));
  }

  show(screens) {
    for (const screen of this.screens) if (!screens.includes(screen)) screen.close();
    for (const screen of screens) {
      if (this.screens.includes(screen)) continue;
      screen.seek(this.time);
      screen.video.onclick = () => this.toggle();
      screen.video.ondblclick = () =>
        document.fullscreenElement ? document.exitFullscreen() : screen.element.requestFullscreen();
    }
    this.screens = screens;
    this.sound(this.loud);
  }

  seek(time) {
    this.time = Math.min(Math.max(time, this.from), this.to);
    for (const screen of this.screens) screen.seek(this.time);
  }

  toggle(playing = !this.playing) {
    if (playing && this.time >= this.to - 0.05) this.seek(this.from);
    this.playing = playing;
    this.#label(this.playButton, ...(playing ? ["pause", "Pause"] : ["play", "Play"]));
  }

  /** Only the first screen is heard. */
  sound(loud) {
    this.loud = loud;
    this.screens.forEach((screen, at) => (screen.video.muted = !loud || at > 0));
    this.#label(
      this.soundButton,
      ...(loud ? ["loud", "Turn the sound off"] : ["mute", "Turn the sound on"]),
    );
  }

  #label(button, symbol, label) {
    Object.assign(put(button, icon(symbol)), { title: label, ariaLabel: label });
  }

  #tick() {
    const working = this.screens.filter((screen) => !screen.failed);
    const [first] = working;
    if (first && !first.video.paused)
      this.time = Math.min(first.base + first.video.currentTime, this.to);
    if (this.playing && this.time >= this.to) this.toggle(false);
    const running = this.playing && working.every((screen) => screen.ready);
    for (const screen of working) {
      const { video } = screen;
      screen.time = this.time;
      screen.feed(this.playing ? 6 * Math.max(this.speed, 1) : 0);
      const behind = this.time - screen.base - video.currentTime;
      if (screen.ready && Math.abs(behind) > (this.playing ? ADRIFT_S * this.speed : 0.05))
        screen.seek(this.time);
      const rate =
        this.speed * (Math.abs(behind) < 0.04 * this.speed ? 1 : 1 + Math.sign(behind) * 0.2);
      if (video.playbackRate !== rate) video.playbackRate = rate;
      if (!running) video.pause();
      // A browser that forbids sound before a click still plays in silence.
      else if (video.paused)
        video.play().catch((error) => error.name === "NotAllowedError" && this.sound(false));
    }
    for (const screen of this.screens) screen.draw();
    this.ontick(this.time);
  }
}
