"""Decode whatever can be decoded, and keep account of what cannot."""

from collections.abc import Iterator
from typing import Any, Literal

import av
from av.container import InputContainer

from memory_schema.durations import player_time
from memory_schema.observations import Gap
from ray_jobs.media.container import MediaClock, check_duration, check_size, is_indexed

# A variable frame rate may rest this long on one frame; a longer pause was not recorded.
_PAUSE_S = 10.0
# More unread bytes than any container's own overhead: the demuxer has skipped over damage.
_SKIPPED_BYTES = 4096
# Damage smears every frame up to the next keyframe, or this long in a stream that has none.
_HEALING_S = 10.0
_MAX_DEMUX_ERRORS = 100


class Decoding:
    """Iterates over the video's (time, frame). Other streams' packets go to `listeners`."""

    def __init__(self, container: InputContainer, video: Any, listeners: dict[int, Any]) -> None:
        self._container, self._video, self._listeners = container, video, listeners
        self.clock = MediaClock(container, video) if video else None
        self.gaps: list[Gap] = []
        self.frames = 0
        self.end_s = 0.0
        self._first_s = 0.0
        self._last_s: float | None = None
        self._broken = False
        self._healed_s = float("-inf")
        self._demuxed_s = 0.0
        if video:
            # Frame threading reports damage late or not at all, and conceals it differently
            # from run to run.
            video.thread_type = "SLICE"

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame | None]]:
        """A None frame only shows progress through a file that has no picture."""
        for packet in self._packets():
            if packet.stream is self._video:
                yield from self._decode(packet)
            elif listener := self._listeners.get(packet.stream_index):
                listener.hear(packet)
                if not self._video:
                    yield listener.end_s, None

    @property
    def frame_rate(self) -> float:
        return self.frames / (self.end_s - self._first_s) if self.frames else 0.0

    def _packets(self) -> Iterator[av.Packet]:
        position = 0
        contiguous = self._container.format.name.startswith("matroska")
        for _ in range(_MAX_DEMUX_ERRORS):
            try:
                for packet in self._container.demux():
                    if packet.pts is not None and packet.time_base:
                        end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                        self._demuxed_s = max(self._demuxed_s, end_s)
                    if packet.pos is not None:
                        if contiguous and position and packet.pos - position > _SKIPPED_BYTES:
                            self._broken = True
                        position = packet.pos + packet.size
                    yield packet
                return
            except (av.FFmpegError, IndexError):
                # PyAV raises IndexError for a stream that first appears in mid-file.
                self._broken = True

    def _decode(self, packet: av.Packet) -> Iterator[tuple[float, av.VideoFrame]]:
        assert self.clock
        self._broken |= packet.is_corrupt
        try:
            frames = self._video.codec_context.decode(packet)
        except av.FFmpegError:
            self._broken |= packet.size > 0
            return
        for frame in frames:
            check_size(frame.width, frame.height)
            time_s = self.clock.time_s(frame.best_effort_timestamp)
            check_duration(time_s)
            self._account(time_s, frame)
            yield time_s, frame

    def _account(self, time_s: float, frame: av.VideoFrame) -> None:
        assert self.clock
        hole_s = time_s - self.end_s
        # A stream cut from a longer one starts with frames that lack their references.
        began_mid_stream = self._last_s is None and hole_s < 1
        # The decoder holds frames back, so the hole may come a little after the first sign of it.
        self._broken |= hole_s > 3 * self.clock.step_s and 0 < self.end_s < self._healed_s + 1
        if (self._broken and not began_mid_stream) or frame.is_corrupt:
            self._healed_s = time_s + _HEALING_S
        elif frame.key_frame and time_s < self._healed_s:
            self._healed_s = time_s
        if time_s < self._healed_s:
            self._add_gap("damaged", self.end_s, time_s + self.clock.step_s)
        elif hole_s > max(_PAUSE_S, 3 * self.clock.step_s):
            self._add_gap("never_recorded", self.end_s, time_s)
        self._broken = False
        if self._last_s is None:
            self._first_s = time_s
        self.frames += 1
        self._last_s, self.end_s = time_s, time_s + self.clock.step_s

    def _add_gap(
        self, state: Literal["damaged", "never_recorded"], start_s: float, end_s: float
    ) -> None:
        if self.gaps and self.gaps[-1].state == state and start_s - self.gaps[-1].end_s < 0.5:
            start_s = self.gaps.pop().start_s
        self.gaps.append(Gap(state=state, start_s=start_s, end_s=max(start_s, end_s)))

    def finish(self) -> str:
        """Mark a missing tail as a gap, and return the damage in words, if there is any."""
        promised_s = (self._container.duration or 0) / 1e6 if is_indexed(self._container) else 0
        reached_s = self.end_s if self._broken else max(self._demuxed_s, self.end_s)
        if self._video and promised_s - reached_s > max(0.5, 3 / max(self.frame_rate, 0.01)):
            check_duration(promised_s)
            self._add_gap("damaged", self.end_s, promised_s)
            end, promised = player_time(self.end_s), player_time(promised_s)
            return f"truncated: it ends at {end} of {promised}; what decodes is indexed"
        # A recorder that is stopped leaves half a frame at the very end, which loses nothing.
        self.gaps = [g for g in self.gaps if g.start_s < self.end_s - 0.2 or g.state != "damaged"]
        if damaged := [gap for gap in self.gaps if gap.state == "damaged"]:
            first, last = player_time(damaged[0].start_s), player_time(damaged[-1].end_s + 0.99)
            return f"damaged between {first} and {last}; what decodes is indexed"
        return ""
